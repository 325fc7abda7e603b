// SPDX-License-Identifier: GPL-2.0
// What a running program sees when its device, or the netdev under it, changes or goes.
// Each test makes a dummy netdev and a device of its own.
#include "support/fixture.h"

namespace dca::test {
namespace {

constexpr const char *kDevice = "doomed0";
constexpr const char *kNetdev = "doomed-net";

bool device_exists()
{
    return std::filesystem::exists(std::string("/sys/class/infiniband/") + kDevice);
}

class OwnDevice : public testing::Test {
public:
    void SetUp() override
    {
        run({"ip", "link", "add", kNetdev, "up", "type", "dummy"});
        run({"ip", "address", "add", "10.77.0.1/24", "dev", kNetdev});
        run({"rdma", "link", "add", kDevice, "type", "dca", "netdev", kNetdev});
        node.emplace(kDevice);
    }

    void TearDown() override
    {
        node.reset();
        if (std::filesystem::exists(std::string("/sys/class/net/") + kNetdev)) {
            run({"ip", "link", "del", kNetdev});
        }
        EXPECT_TRUE(eventually([] { return !device_exists(); }));
    }

    [[nodiscard]] ibv_port_attr port() const { return verbs::query_port(node->context.get()); }

    std::optional<Node> node;
};

using PortEvents = OwnDevice;

TEST_F(PortEvents, FollowTheCarrierAndTheLink)
{
    const Pair ends = connected(*node, *node);
    run({"ip", "link", "set", kNetdev, "carrier", "off"});
    EXPECT_TRUE(node->raises(IBV_EVENT_PORT_ERR));
    EXPECT_EQ(port().state, IBV_PORT_DOWN);
    run({"ip", "link", "set", kNetdev, "carrier", "on"});
    EXPECT_TRUE(node->raises(IBV_EVENT_PORT_ACTIVE));
    EXPECT_EQ(port().state, IBV_PORT_ACTIVE);
    EXPECT_TRUE(delivers(ends.a, ends.b));

    run({"ip", "link", "set", kNetdev, "down"});
    EXPECT_TRUE(node->raises(IBV_EVENT_PORT_ERR));
    run({"ip", "link", "set", kNetdev, "up"});
    EXPECT_TRUE(node->raises(IBV_EVENT_PORT_ACTIVE));
}

TEST_F(PortEvents, TellOfANewAddress)
{
    run({"ip", "address", "add", "fd00:77::1/64", "dev", kNetdev, "nodad"});
    EXPECT_TRUE(node->raises(IBV_EVENT_GID_CHANGE));
    ASSERT_TRUE(eventually([] {
        return contains(run({"ibv_devinfo", "-v", "-d", kDevice}), "fd00:77::1");
    }));
    node->address = verbs::find_address(node->context.get(), verbs::Family::kIpv6);
    const Pair ends = connected(*node, *node);
    EXPECT_TRUE(delivers(ends.a, ends.b));
}

TEST_F(PortEvents, TheMtuFollowsTheNetdevs)
{
    EXPECT_EQ(port().active_mtu, IBV_MTU_1024);
    for (const auto &[bytes, mtu] :
         {std::pair{"9000", IBV_MTU_4096}, {"4096", IBV_MTU_2048}, {"1024", IBV_MTU_512}}) {
        run({"ip", "link", "set", kNetdev, "mtu", bytes});
        EXPECT_EQ(port().active_mtu, mtu) << bytes;
    }
}

struct Removal {
    const char *name;
    std::vector<std::string> command;
};

class HotRemoval : public OwnDevice, public testing::WithParamInterface<Removal> {};

// The command would never return if it waited for this program.
TEST_P(HotRemoval, LeavesARunningProgramAliveAndTold)
{
    const verbs::Srq srq = verbs::create_srq(node->pd.get(), 100);
    const Pair shared = connected(*node, *node, {.srq = srq.get()});
    const Pair datagrams = connected(*node, *node, {.type = IBV_QPT_UD});
    const Pair busy = connected(*node, *node, {.depth = 300});
    shared.a.post(Request{});
    const Background traffic([&] {
        // Once the device has gone these may fail, but must not fault.
        error_of([&] { busy.b.receive(1); });
        error_of([&] { busy.a.post({.length = kPage}); });
        (void)busy.a.poll(milliseconds{1});
        (void)busy.b.poll(milliseconds{0});
    });
    ASSERT_TRUE(traffic.advances(10));

    run(GetParam().command);

    EXPECT_TRUE(node->raises(IBV_EVENT_DEVICE_FATAL));
    EXPECT_TRUE(eventually([] { return !device_exists(); }));
    EXPECT_TRUE(traffic.advances(300));
    EXPECT_EQ(error_of([&] { datagrams.a.post(Request{}); }), EIO);
    EXPECT_EQ(error_of([&] { verbs::alloc_pd(node->context.get()); }), EIO);
}

INSTANTIATE_TEST_SUITE_P(Of, HotRemoval,
                         testing::Values(Removal{"Link", {"rdma", "link", "del", kDevice}},
                                         Removal{"Netdev", {"ip", "link", "del", kNetdev}}),
                         ByName());

} // namespace
} // namespace dca::test
