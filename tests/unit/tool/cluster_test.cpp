// SPDX-License-Identifier: GPL-2.0
// What `cluster` refuses before it touches anything, and its record.
#include "support.h"

#include "model/connection.h"
#include "sources/cluster_record.h"
#include "sources/line_reader.h"

namespace dca {
namespace {

constexpr std::string_view three_nodes =
    "node number=1 host=node1 device=dca-node1 address=10.0.0.1 link_local=fe80::1 gid_index=1\n"
    "node number=2 host=node2 device=dca-node2 address=10.0.0.2 link_local=fe80::2 gid_index=1\n"
    "node number=3 host=node3 device=dca-node3 address=10.0.0.3 link_local=fe80::3 gid_index=1\n"
    "cut a=2 b=1 from=100 until=200\n"
    "cut a=3 b=1 from=300\n"
    "shape node=2 delay_ns=0 loss_ppm=1000000 bits_per_second=0 from=400 until=500\n"
    "shape node=2 delay_ns=20000000 loss_ppm=5000 bits_per_second=20000000 from=500\n";

// With --debugfs, a command that got past its checks would still leave this machine alone.
TEST(ClusterCommand, RefusesBadOptions)
{
    const auto refuses = [](const char *option, const char *value, const char *message) {
        return fails(run_tool({"--debugfs", SAMPLES, "cluster", "shape", "1", option, value}), 2,
                     message);
    };
    EXPECT_TRUE(refuses("--delay", "20", "'20' has no unit, as in 20ms"));
    EXPECT_TRUE(refuses("--delay", "2h", "more than a minute"));
    EXPECT_TRUE(refuses("--loss", "1", "not a percentage"));
    EXPECT_TRUE(refuses("--loss", "101%", "to 100%"));
    EXPECT_TRUE(refuses("--loss", "-1%", "to 100%"));
    EXPECT_TRUE(refuses("--rate", "20M", "not a rate such as"));
    EXPECT_TRUE(refuses("--rate", "7bit", "less than 1kbit"));
    EXPECT_TRUE(refuses("--device", "dca0", "takes nodes"));
    EXPECT_TRUE(refuses("--rate", "0", "works on this machine only"));
}

TEST(ClusterCommand, RefusesBadArguments)
{
    EXPECT_TRUE(fails(run_tool({"cluster"}), 2, "ACTION is required"));
    EXPECT_TRUE(fails(run_tool({"cluster", "start"}), 2, "'start' is not one of up, exec"));
    EXPECT_TRUE(fails(run_tool({"cluster", "up"}), 2, "takes the number of nodes"));
    EXPECT_TRUE(fails(run_tool({"cluster", "up", "0"}), 2, "from 1 to 64"));
    EXPECT_TRUE(fails(run_tool({"cluster", "exec", "1", "--"}), 2, "and a command"));
    EXPECT_TRUE(fails(run_tool({"cluster", "cut", "1"}), 2, "takes two nodes"));
    EXPECT_TRUE(fails(run_tool({"cluster", "list", "--loss", "1%"}), 2, "are for 'cluster shape'"));
}

TEST(ClusterRecord, ReadsBackAsItWasWritten)
{
    const Cluster cluster = parse_cluster("record", three_nodes);
    EXPECT_EQ(format_cluster(cluster), three_nodes);
    EXPECT_EQ(cluster.cut_off_from(cluster.node("node1")), std::vector<uint32_t>{3});
    EXPECT_EQ(cluster.shape_of(cluster.node("10.0.0.2")).text(),
              "delay 20.0 ms, loss 0.5%, rate 20.0 Mbit/s");
    EXPECT_THROW(parse_cluster("record", "cut a=1 b=two from=1"), ParseError);
}

TEST(ClusterRecord, BlamesOnlyWhatWasInForce)
{
    const Cluster cluster = parse_cluster("record", three_nodes);
    const Path path{&cluster.node("1"), &cluster.node("2")};
    EXPECT_EQ(cluster.describe_cut(path, {0, 99}), "");
    EXPECT_TRUE(contains(cluster.describe_cut(path, {150, 250}), "node1 and node2 was cut from"));
    EXPECT_EQ(cluster.describe_cut(path, {201, 999}), "");
    EXPECT_EQ(cluster.describe_shapes(path, {0, 399}), "");
    EXPECT_EQ(cluster.describe_shapes(path, {410, 420}), "node2's link was shaped (loss 100%)");
    EXPECT_FALSE(cluster.path("dca0", "10.0.0.2"));
    EXPECT_FALSE(cluster.path("dca-node2", "10.0.0.2"));
}

TEST(ClusterRecord, ExplainsAConnectionThatTimedOut)
{
    const auto reason = [](const char *server) {
        Connections connections{.ends = {{.device = "dca-node1",
                                          .remote = server,
                                          .client = true,
                                          .state = "requested",
                                          .began_ns = 350,
                                          .changed_ns = 350}}};
        find_cuts(connections, parse_cluster("record", three_nodes));
        return connections.ends[0].ending().value_or(Remark()).text();
    };
    EXPECT_TRUE(contains(reason("10.0.0.3:7174"), "node1 and node3 has been cut since"));
    EXPECT_TRUE(contains(reason("[fe80::3]:7174"), "node1 and node3 has been cut since"));
    EXPECT_TRUE(contains(reason("10.0.0.2:7174"), "the server answered none"));
}

} // namespace
} // namespace dca
