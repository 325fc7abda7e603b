// SPDX-License-Identifier: GPL-2.0
#include "support.h"

#include "top/screen.h"
#include "util/text.h"

namespace dca {
namespace {

using namespace std::chrono_literals;

/// 100 QPs of two processes, of which QP `busy` has sent `bytes`.
Model sample(uint32_t busy, uint64_t bytes)
{
    Device device{
        .name = "dca0",
        .ports = {{1, "ACTIVE", "eth0", {{"tx_bytes", bytes}, {"drop_icrc", bytes / 4096}}}},
        .has_pools = true,
        .qp_counter_names = {"tx_bytes"}};
    device.memory[7] = {.total = 8192, .free = 0, .rings = 81920};
    device.memory[8] = {.total = 4096, .free = 0, .rings = 81920};
    for (uint32_t qpn = 100; qpn < 200; qpn++) {
        const bool active = qpn == busy;
        device.qps.push_back({.qpn = qpn,
                              .pid = 7 + qpn % 2,
                              .state = active ? "attached" : "detached",
                              .held = active ? 4096U : 0U,
                              .counters = {active ? bytes : 0},
                              .verbs_state = "RTS"});
    }
    return {.devices = {device}, .commands = {{7, "alpha"}, {8, "日本語\033"}}};
}

class Top : public testing::Test {
protected:
    Top() { advance(sample(150, 0)); }

    void advance(Model model) { monitor.add(std::move(model), now += 2s); }

    void type(std::string_view keys)
    {
        for (const char key : keys) {
            EXPECT_TRUE(screen.press(key));
            draw();
        }
    }

    /// The selected line is marked with "=>".
    std::string draw(Size size = {})
    {
        const Frame frame = screen.draw(size, "12:00:00");
        EXPECT_EQ(frame.size(), size.height);
        std::string text;
        for (const Line &line : frame) {
            std::string joined;
            for (const Piece &piece : line)
                joined += piece.text;
            EXPECT_LE(display_width(joined), size.width) << joined;
            EXPECT_EQ(joined, printable(joined));
            text += (!line.empty() && line[0].role == Role::selected ? "=>" : "") + joined + '\n';
        }
        return text;
    }

    Monitor::Clock::time_point now;
    Monitor monitor;
    Screen screen{monitor,
                  [](const Target &qp, size_t) {
                      return Frame{{{"report of " + std::to_string(qp.qpn.value_or(0))}}};
                  },
                  true};
};

TEST_F(Top, RatesComeFromTwoSamplesAndPeaksStay)
{
    EXPECT_EQ(monitor.totals().tx_bytes.latest(), std::nullopt);
    advance(sample(150, 4096));
    EXPECT_EQ(monitor.totals().tx_bytes.latest(), 2048);
    EXPECT_EQ(monitor.processes().at({"dca0", 7}).traffic.tx_bytes, 2048);
    EXPECT_EQ(monitor.processes().at({"dca0", 8}).traffic.tx_bytes, 0);

    advance(sample(150, 100)); // A new device under the old name
    EXPECT_EQ(monitor.totals().tx_bytes.latest(), 50);
    EXPECT_TRUE(contains(draw(), "█▂ max 2.0 kB"));
    EXPECT_TRUE(contains(draw(), "100 QPs: 1 attached, 99 detached, 0 stable  92.5% saved"));
}

TEST_F(Top, ErrorsAreLoggedOnceAndAMassFailureInBrief)
{
    Model model = sample(150, 8192);
    for (Qp &qp : model.devices[0].qps)
        qp.verbs_state = "ERR";
    advance(model);
    advance(model);
    EXPECT_EQ(monitor.errors().size(), 7U);
    EXPECT_TRUE(contains(draw(), "dca0: drop_icrc +2"));
    EXPECT_TRUE(contains(draw(), "95 more QPs met errors"));
    type("4/alpha\n");
    EXPECT_TRUE(contains(draw(), "dca0 QP 100, alpha (pid 7): went into the error state"));
    type("\n");
    EXPECT_TRUE(contains(draw(), "report of 104"));

    advance({});
    EXPECT_EQ(monitor.errors().back().text, "the device has gone");
    EXPECT_TRUE(monitor.processes().empty());
}

TEST_F(Top, OpensAProcessThenAQpAndGoesBack)
{
    type("j\n");
    EXPECT_TRUE(contains(draw(), "1/50 by Held, pid 8"));
    type("j\n");
    EXPECT_TRUE(contains(draw(), "report of 103"));
    type("\033\033");
    EXPECT_TRUE(contains(draw(), "[1 Processes]"));
    EXPECT_FALSE(screen.press('q'));
}

TEST_F(Top, SortsAndFilters)
{
    type("3");
    EXPECT_TRUE(contains(draw(), "=>150"));
    type("r");
    EXPECT_TRUE(contains(draw(), "=>100"));
    type("s");
    EXPECT_TRUE(contains(draw(), "by Tx/s"));
    type("/ATTACHED\n");
    EXPECT_TRUE(contains(draw(), "1/1 "));
    type("\033/q\n");
    EXPECT_TRUE(contains(draw(), "0/0 "));
}

TEST_F(Top, TheSelectionFollowsItsQp)
{
    type("3jj");
    EXPECT_TRUE(contains(draw(), "=>101"));
    advance(sample(100, 0));
    EXPECT_TRUE(contains(draw(), "=>101"));
    screen.press(key_end);
    EXPECT_TRUE(contains(draw(), "=>199"));
}

TEST_F(Top, FitsAnySize)
{
    advance(sample(150, 4096));
    for (const std::string_view keys : {"1", "2", "3", "4", "3\n"}) {
        type(keys);
        for (const size_t width : {0, 1, 20, 61, 80, 200}) {
            for (const size_t height : {0, 1, 3, 15, 16, 24, 150})
                draw({width, height});
        }
    }
}

TEST_F(Top, NothingIsCutAt80Columns)
{
    const std::string text =
        "client: RDMA WRITE wr_id 63 was refused by QP 718: rkey 0x384 covers 4096 "
        "bytes, and the request ends 58 bytes past it";
    for (uint32_t qpn = 1; qpn < 30; qpn++)
        monitor.log({.device = "dca0", .qpn = qpn, .text = text});
    EXPECT_TRUE(contains(draw(), "ends 58 bytes past it\n"));
    EXPECT_TRUE(contains(draw(), "q quit\n"));
    type("4");
    screen.press(key_end);
    EXPECT_TRUE(contains(draw(), "dca0 QP 1, client"));
    EXPECT_TRUE(
        contains(draw(), "=>  0x384 covers 4096 bytes, and the request ends 58 bytes past it\n"));

    // A column that does not fit goes whole.
    type("1");
    EXPECT_TRUE(contains(draw({35, 24}), "QPs    Held\n"));
}

TEST_F(Top, AQuestionMarkListsTheKeys)
{
    EXPECT_TRUE(contains(draw(), "? help"));
    type("?");
    EXPECT_TRUE(contains(draw(), "Reverse the order"));
    type("2");
    EXPECT_TRUE(contains(draw(), "[1 Processes]"));
}

} // namespace
} // namespace dca
