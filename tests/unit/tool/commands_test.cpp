// SPDX-License-Identifier: GPL-2.0
// The command line, and the commands that show the model.
#include "support.h"

#include <sys/stat.h>
#include <unistd.h>

namespace dca {
namespace {

using Cli = ToolTest;
using Tables = ToolTest;
using Metrics = ToolTest;

std::vector<uint64_t> qpns(const Result &result)
{
    std::vector<uint64_t> numbers;
    for (const Json &row : result.rows("qps"))
        numbers.push_back(row.at("qpn"));
    return numbers;
}

TEST_F(Cli, GlobalOptionsStandOnEitherSideOfTheCommand)
{
    const Result before = run({"-j", "-d", "dca0", "-p", "2200", "pool"});
    EXPECT_EQ(before.rows("pools").size(), 1U);
    EXPECT_EQ(run({"pool", "--json", "--device=dca0", "--pid", "2200"}).out, before.out);
    EXPECT_EQ(run({}).out, run({"summary"}).out);
}

TEST_F(Cli, WrongUsageIsStatus2AndNamesTheFault)
{
    EXPECT_TRUE(fails(run({"pools"}), 2, "pools"));
    EXPECT_TRUE(fails(run({"pool", "--pid", "-3"}), 2, "--pid"));
    EXPECT_TRUE(
        fails(run({"qp", "--qp", "16777216"}), 2, "--qp: '16777216' is not a whole number"));
    EXPECT_TRUE(fails(run({"qp", "--state", "idle"}), 2, "not one of attached, detached"));
    EXPECT_TRUE(fails(run({"qp", "--sort", "colour"}), 2, "The columns are: device, qpn"));
    EXPECT_TRUE(fails(run({"top", "--interval", "soon"}), 2, "not a time"));
    EXPECT_TRUE(fails(run({"pool", "--from", "x"}), 2, "Give one of them"));
    EXPECT_TRUE(fails(run({"pool", "--", "x"}), 2, "nothing after '--'"));
    EXPECT_TRUE(fails(run_tool({"bundle", "x", "--from", "y"}), 2, "this machine only"));
    EXPECT_TRUE(fails(run({"stats", "--reset"}), 2, "needs a running device"));
}

TEST_F(Cli, WhatIsMissingIsNamed)
{
    EXPECT_TRUE(fails(run({"-d", "dca9"}), 1, "The devices are: dca0, hns_0, 0000:02:00.4."));
    EXPECT_TRUE(fails(run({"pool", "-d", "0000:02:00.4"}), 1, "no DCA pools"));
    EXPECT_TRUE(fails(run({"counters"}), 1, "not in debugfs"));
    EXPECT_TRUE(fails(run({"counters", "--qp", "99"}), 1, "QP 99"));
    EXPECT_TRUE(fails(run_tool({"--debugfs", path("absent")}), 1, "No such file"));
    EXPECT_TRUE(fails(run_tool({"--debugfs", path(dca0)}), 1, "takes the directory that holds"));
}

TEST_F(Cli, AClosedPipeIsNoError)
{
    const auto run_into_closed_pipe = [this] {
        std::array<int, 2> ends{};
        if (pipe(ends.data()) != 0 || dup2(ends[1], STDOUT_FILENO) < 0 || close(ends[0]) != 0)
            _exit(99);
        _exit(static_cast<int>(run_cli(make_commands(), {"qp", "--debugfs", path("debugfs")})));
    };
    EXPECT_EXIT(run_into_closed_pipe(), testing::ExitedWithCode(0), "^$");
}

TEST_F(Cli, AFullDiskIsAnError)
{
    EXPECT_TRUE(fails(run({"metrics", "-o", "/dev/full"}), 1, "No space left"));
}

TEST_F(Tables, SummaryWeighsHeldAgainstSaved)
{
    const Result text = run({"-d", "dca0"});
    EXPECT_TRUE(contains(text.out, "4 QPs: 2 attached, 1 detached, 1 stable"));
    EXPECT_TRUE(contains(text.out, "1.1 MB held for 4.2 MB of rings, 3.1 MB saved (74.4%)"));

    const Json device = run({"-j"}).rows("devices").at(0);
    const uint64_t held = (1024 + 4 + 64) * 1024 + 2048;
    EXPECT_EQ(device.at("held_bytes"), held);
    EXPECT_EQ(device.at("saved_bytes"), (4200 + 88) * 1024 - held);
    EXPECT_EQ(device.at("qps_by_state").at("attached"), 2U);
}

TEST_F(Tables, PoolText)
{
    EXPECT_EQ(run({"pool", "-d", "dca0"}).out,
              "Device     PID  Command     Total(kB)  Free(kB)  Clean(BLK)  Loading\n"
              "dca0    kernel  -                   0         0           0     0.00\n"
              "dca0      2114  ib_send_bw       1024       768           9    25.00\n"
              "dca0      2200  my app             64        60           0     6.25\n");
}

TEST_F(Tables, QpJoinsBothFiles)
{
    EXPECT_EQ(
        run({"qp", "-j", "--qp", "0x11"}).out,
        R"({"qps":[{"device":"dca0","qpn":17,"pid":2114,"command":"ib_send_bw","type":null,)"
        R"("verbs_state":null,"peer_qpn":null,"state":"attached","attachments":3,)"
        R"("size_bytes":1433600,"held_bytes":12288,"sq_bytes":8192,"sge_bytes":0,"rq_bytes":4096}]})"
        "\n");
}

TEST_F(Tables, FiltersAndSorting)
{
    using Qpns = std::vector<uint64_t>;
    EXPECT_EQ(qpns(run({"qp", "-j", "--state", "Stable,detached", "-d", "dca0"})), (Qpns{18, 19}));
    EXPECT_EQ(qpns(run({"qp", "-j", "--comm", "my app"})), Qpns{27});
    EXPECT_EQ(qpns(run({"qp", "-j", "-p", "2114", "--sort", "held"})), (Qpns{19, 17, 18}));
    EXPECT_EQ(qpns(run({"qp", "-j", "-p", "2114", "--sort", "held", "-r", "-n", "2"})),
              (Qpns{18, 17}));
    EXPECT_EQ(qpns(run({"qp", "-j", "-p", "kernel"})), Qpns{});
    EXPECT_EQ(qpns(run({"counters", "-j", "--qp", "all", "--sort", "retransmits", "-n", "2"})),
              (Qpns{27, 17}));
}

TEST_F(Tables, MemHasEveryLineOfMstats)
{
    const Json row = run({"mem", "-j", "-p", "2114"}).rows("processes").at(0);
    EXPECT_EQ(row.at("active_bytes"), 256U * 1024);
    EXPECT_EQ(row.at("dirty_blocks"), 7U);
    EXPECT_EQ(row.at("unit_bytes"), 65536U);
    EXPECT_EQ(row.at("packed_bytes"), 2048U);
    EXPECT_EQ(row.at("overflows"), 2U);
    EXPECT_EQ(row.at("pinned_bytes"), 512U * 1024);
    EXPECT_EQ(row.at("max_bytes"), nullptr);
}

TEST_F(Tables, HnsContextsAddUpAndItsLoadingIsNotTrusted)
{
    const Result pools = run({"pool", "-j", "-p", "3301"});
    EXPECT_EQ(pools.rows("pools").size(), 2U);
    EXPECT_TRUE(contains(pools.out, R"("loading_percent":75})"));

    const Json rows = run({"mem", "-j", "-d", "hns_0"}).rows("processes");
    EXPECT_EQ(rows.at(0).at("max_bytes"), nullptr);
    EXPECT_EQ(rows.at(1).at("held_bytes"), (2097152ULL + 1024) * 1024);
    EXPECT_EQ(rows.at(1).at("rings_bytes"), (4194304ULL + 256) * 1024);
    EXPECT_EQ(rows.at(1).at("peak_bytes"), nullptr);
}

TEST_F(Tables, Cxgb4StatsKeepTheirOtherLines)
{
    const Result result = run({"stats", "-j", "-d", "0000:02:00.4"});
    EXPECT_EQ(result.rows("stats").size(), 7U);
    EXPECT_TRUE(
        contains(result.out, R"("object":"QID","total":24576,"current":16,"max":32,"fail":1)"));
    EXPECT_TRUE(contains(result.out, R"("name":"DB FULL","value":4)"));
    EXPECT_TRUE(contains(result.out, R"("value":"NORMAL Transitions 0 FC Interruptions 0")"));
}

TEST_F(Tables, ProcessNamesStayText)
{
    edit(dca0 + "dca/2200/mstats", R"(my\040app)", R"(\033[2J"\134\012\377\303\251)");
    EXPECT_TRUE(contains(run({"pool"}).out, R"(\x1b[2J"\\x0a\xffé)"));
    EXPECT_EQ(run({"pool", "-j", "-p", "2200"}).rows("pools").at(0).at("command"),
              "\033[2J\"\\\n\ufffdé");
    EXPECT_TRUE(contains(run({"metrics"}).out, R"(command="\\x1b[2J\"\\\\x0a\\xffé")"));

    edit(dca0 + "dca/2114/mstats", "ib_send_bw", "1234");
    EXPECT_TRUE(contains(run({"mem", "-j"}).out, R"("command":"1234")"));
}

TEST_F(Tables, AProcessThatWentMidReadIsNoError)
{
    std::filesystem::remove_all(path(dca0 + "dca/2200"));
    const Result result = run({"qp", "-j", "--qp", "27"});
    EXPECT_EQ(result.err, "");
    EXPECT_EQ(result.rows("qps").at(0).at("held_bytes"), nullptr);
}

TEST_F(Metrics, SeriesAreBounded)
{
    const std::string text = run({"metrics", "-d", "dca0", "--max-processes", "1"}).out;
    EXPECT_TRUE(contains(
        text,
        R"(rdma_dca_process_held_bytes{device="dca0",pid="2114",command="ib_send_bw"} 1054720)"));
    EXPECT_TRUE(contains(
        text, R"(rdma_dca_process_held_bytes{device="dca0",pid="other",command=""} 65536)"));
    EXPECT_TRUE(contains(text, "# TYPE rdma_dca_usage_failures_total counter"));
    EXPECT_FALSE(contains(text, "2200"));
}

TEST_F(Metrics, TheFileIsReplacedWholeOrLeftAlone)
{
    umask(022);
    write("out/dca.prom", "old");
    const Fd reader = open_input(path("out/dca.prom"));
    EXPECT_EQ(run({"metrics", "-o", path("out/dca.prom")}).status, 0);
    EXPECT_EQ(read_all(reader, "the old file"), "old");
    const std::string text = read("out/dca.prom");
    EXPECT_EQ(text, run({"metrics"}).out);
    EXPECT_EQ(std::filesystem::status(path("out/dca.prom")).permissions(),
              std::filesystem::perms(0644));

    edit(dca0 + "dca/pool", "1024", "many");
    EXPECT_EQ(run({"metrics", "-o", path("out/dca.prom")}).status, 1);
    EXPECT_EQ(read("out/dca.prom"), text);
    EXPECT_EQ(list_directory(path("out")).size(), 1U);
}

TEST_F(Cli, HelpIsACommandToo)
{
    EXPECT_TRUE(contains(run_tool({"help"}).out, "Commands:"));
    EXPECT_TRUE(contains(run_tool({"help", "stuck"}).out, "--for TIME"));
    EXPECT_TRUE(fails(run_tool({"help", "stuk"}), 2, "no command 'stuk'"));
}

TEST_F(Tables, StatsHaveUnits)
{
    const Json rows = run({"stats", "-j", "-d", "dca0", "--object", "QID,RQTMEM"}).rows("stats");
    EXPECT_EQ(rows.at(0).at("unit"), "objects");
    EXPECT_EQ(rows.at(1).at("unit"), "bytes");
    EXPECT_TRUE(contains(run({"stats"}).out, "Fail  Unit\n"));
}

} // namespace
} // namespace dca
