// SPDX-License-Identifier: GPL-2.0
// The guest tests provoke each fault for real; these cover the edges of the judgement.
#include "support.h"

#include "doctor/checks.h"
#include "doctor/firewall.h"
#include "util/text.h"

#include <fmt/core.h>

namespace dca {
namespace {

void add_device(Host &host, const std::string &name, std::string_view driver,
                const std::string &netdev, const std::string &address)
{
    host.model.devices.push_back(
        {.name = name, .driver = std::string(driver), .ports = {{1, "ACTIVE", netdev}}});
    host.verbs[name] = {.listed = true,
                        .ethernet = true,
                        .active_mtu = 1024,
                        .gids = {{0, "fe80::1", netdev}, {1, address, netdev}}};
    host.netdevs[netdev] = {1500, {"fe80::1", address}};
}

Host healthy()
{
    Host host{.module_loaded = true, .uverbs_loaded = true};
    add_device(host, "dca0", drivers::dca, "eth0", "10.0.0.1");
    host.processes.push_back({.pid = 5,
                              .self = true,
                              .locked_bytes = {0, UINT64_MAX},
                              .descriptors = {4, 1024},
                              .mappings = {50, 65530}});
    return host;
}

std::string checks_with(Verdict verdict, const Host &host)
{
    std::vector<std::string> checks;
    for (const Finding &finding : diagnose(host)) {
        if (finding.verdict == verdict)
            checks.push_back(finding.check);
    }
    return join(checks, ",");
}

TEST(Doctor, AHealthyHostPassesEveryCheck)
{
    EXPECT_EQ(checks_with(Verdict::ok, healthy()),
              "module,debugfs,memlock,descriptors,max_map_count,provider,port,gid,address,netdev,"
              "mtu,firewall");
}

TEST(Doctor, LinkLocalAddressesMayRepeat)
{
    Host host = healthy();
    add_device(host, "rxe0", drivers::rxe, "eth1", "10.0.1.1");
    EXPECT_EQ(checks_with(Verdict::fault, host), "");
    add_device(host, "rxe1", drivers::rxe, "eth2", "10.0.0.1");
    EXPECT_EQ(checks_with(Verdict::fault, host), "address,address");
}

TEST(Doctor, AProcessIsAtFaultNearItsLimit)
{
    Host host = healthy();
    host.processes.push_back({.pid = 9,
                              .locked_bytes = {899, 1000},
                              .descriptors = {1000, 1024},
                              .mappings = {65000, 65530}});
    EXPECT_EQ(checks_with(Verdict::fault, host), "descriptors,max_map_count");
}

TEST(Doctor, WhatCannotBeSeenIsNotCalledOk)
{
    Host host = healthy();
    host.firewall_gap = {"no nft"};
    EXPECT_EQ(checks_with(Verdict::unchecked, host), "firewall");
    host.firewall_gap.reset();
    host.nft_ruleset = "{}";
    EXPECT_EQ(checks_with(Verdict::unchecked, host), "firewall");
    host.model.devices[0].ports[0].netdev.clear();
    EXPECT_EQ(checks_with(Verdict::unchecked, host), "network");
}

std::string match(const std::string &left, const std::string &right, const char *op = "==")
{
    return fmt::format(R"({{"match":{{"op":"{}","left":{},"right":{}}}}},)", op, left, right);
}

std::string header(const char *protocol, const char *field)
{
    return fmt::format(R"({{"payload":{{"protocol":"{}","field":"{}"}}}})", protocol, field);
}

std::string rule(const std::string &statements, const char *chain = "in")
{
    return fmt::format(
        R"(,{{"rule":{{"family":"inet","table":"t","chain":"{}","handle":4,"expr":[{}]}}}})", chain,
        statements);
}

/// What becomes of IPv4 on eth0: "pass", "drop" or "maybe".
std::string fate(const char *policy, const std::string &rules)
{
    const auto blockage = find_blockage(
        fmt::format(
            R"({{"nftables":[{{"set":{{"family":"inet","table":"t","name":"ports","elem":[53,4791]}}}},)"
            R"({{"chain":{{"family":"inet","table":"t","name":"in","hook":"input","policy":"{}"}}}}{}]}})",
            policy, rules),
        "eth0", false);
    return !blockage ? "pass" : blockage->certain ? "drop" : "maybe";
}

TEST(Firewall, FollowsThePacketThroughTheRules)
{
    const std::string drop = R"({"drop":null})";
    const std::string accept = R"({"accept":null})";
    const std::string port = header("udp", "dport");
    const std::string roce = match(port, "4791");
    const std::string some_peer = match(header("ip", "saddr"), R"("10.0.0.2")");

    EXPECT_EQ(fate("accept", ""), "pass");
    EXPECT_EQ(fate("drop", ""), "drop");
    EXPECT_EQ(fate("accept", rule(roce + R"({"counter":{}},)" + drop)), "drop");
    EXPECT_EQ(fate("drop", rule(roce + accept) + rule(drop)), "pass");
    EXPECT_EQ(fate("drop", rule(match(port, R"("@ports")") + accept)), "pass");
    EXPECT_EQ(fate("accept", rule(match(port, R"({"set":[1,{"range":[4000,5000]}]})") + drop)),
              "drop");
    EXPECT_EQ(fate("accept", rule(match(port, "1024", "<") + drop)), "pass");
    EXPECT_EQ(fate("accept", rule(match(port, "53", "!=") + drop)), "drop");
    EXPECT_EQ(fate("accept", rule(match(header("tcp", "dport"), "4791") + drop)), "pass");
    EXPECT_EQ(fate("accept", rule(match(header("ip6", "nexthdr"), R"("udp")") + drop)), "pass");
    EXPECT_EQ(fate("drop", rule(match(R"({"meta":{"key":"iifname"}})", R"("eth*")") + accept)),
              "pass");
    EXPECT_EQ(fate("drop", rule(match(R"({"meta":{"key":"iif"}})", R"("lo")") + accept)), "drop");
    EXPECT_EQ(
        fate("drop", rule(match(R"({"ct":{"key":"state"}})", R"(["established","related"])", "in") +
                          accept)),
        "drop");
    EXPECT_EQ(fate("accept", rule(R"({"jump":{"target":"sub"}})") + rule(roce + drop, "sub")),
              "drop");
    EXPECT_EQ(fate("accept", rule(R"({"goto":{"target":"sub"}})") + rule(drop)), "pass");

    EXPECT_EQ(fate("accept", rule(some_peer + drop)), "pass");
    EXPECT_EQ(fate("accept", rule(some_peer + roce + drop)), "maybe");
    EXPECT_EQ(fate("drop", rule(some_peer + accept)), "maybe");
    EXPECT_EQ(fate("drop", rule(some_peer + roce + accept)), "pass");
}

} // namespace
} // namespace dca
