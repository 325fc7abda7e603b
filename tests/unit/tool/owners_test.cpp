// SPDX-License-Identifier: GPL-2.0
// Which device and process a thing belongs to, where netlink and debugfs leave that open.
#include "support.h"

#include "sources/bundle.h"
#include "sources/debugfs.h"
#include "sources/netlink.h"

#include <linux/netlink.h>

namespace dca {
namespace {

using Owners = ToolTest;

TEST(Netlink, ADumpThatEndsInAnErrorHasFailed)
{
    const auto end_with = [](int error) {
        struct {
            nlmsghdr header;
            int error;
        } done{{.nlmsg_len = sizeof(done), .nlmsg_type = NLMSG_DONE}, error};
        return Netlink::take_messages(&done, sizeof(done), {});
    };
    EXPECT_FALSE(end_with(0));
    EXPECT_FALSE(end_with(-EINVAL)) << "the device has gone";
    EXPECT_THROW(end_with(-EMSGSIZE), SystemError);
}

TEST_F(Owners, ARenamedHnsDeviceIsListedOnce)
{
    const Files files{{"hns_roce/hns_10/dca/pool", ""},
                      {"hns_roce/hns_2/dca/pool", ""},
                      {"hns_roce/0000:7d:00.3/sw_stat", ""}};
    std::vector<Device> devices{
        {.name = "rocep125s0f0", .driver = "hns3"},
        {.name = "mlx5_0", .driver = "mlx5_core"},
        {.name = "rocep125s0f3", .driver = "hns3", .bus_address = "0000:7d:00.3"},
        {.name = "rocep125s0f1", .driver = "hns3"}};
    find_debugfs_devices(MemoryTree(files, "", "debugfs"), devices);
    ASSERT_EQ(devices.size(), 4U);
    EXPECT_EQ(devices[0].directory, "hns_roce/hns_2");
    EXPECT_EQ(devices[1].directory, "");
    EXPECT_EQ(devices[2].directory, "hns_roce/0000:7d:00.3");
    EXPECT_EQ(devices[3].directory, "hns_roce/hns_10");
}

TEST_F(Owners, AnUnknownOneIsNotTheKernel)
{
    const Model model{.devices = {{.name = "rxe0",
                                   .ports = {{1, "ACTIVE"}},
                                   .qps = {{.qpn = 1}, {.qpn = 17, .pid = unknown_pid}}}}};
    write("b", pack_bundle({{bundle_paths::devices, save_devices(model)}}));
    const Json qps = run_tool({"qp", "-j", "--from", path("b")}).rows("qps");
    EXPECT_EQ(qps.at(0).at("pid"), 0);
    EXPECT_EQ(qps.at(1).at("pid"), nullptr);
}

} // namespace
} // namespace dca
