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
    Host host{.module_loaded = true, .uverbs_loaded = true, .rdma_core = Release{64, 0}};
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
              "module,debugfs,rdma_core,memlock,descriptors,max_map_count,provider,port,gid,"
              "address,netdev,reach,mtu,firewall");
}

TEST(Doctor, LinkLocalAddressesMayRepeat)
{
    Host host = healthy();
    add_device(host, "dca1", drivers::dca, "eth1", "10.0.1.1");
    EXPECT_EQ(checks_with(Verdict::fault, host), "");
    add_device(host, "dca2", drivers::dca, "eth2", "10.0.0.1");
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

TEST(Doctor, NamesTheLimitsThatManyQpsWouldMeet)
{
    Host host = healthy();
    host.verbs.at("dca0").max_qp = 100'000;
    host.verbs.at("dca0").max_cq = 200'000;
    const auto mends = [&](uint64_t qps) {
        std::string all;
        for (const Finding &finding : diagnose(host, qps))
            all += finding.mend;
        return all;
    };
    EXPECT_EQ(mends(1000), "");
    EXPECT_EQ(mends(50'000), "Raise it with 'sysctl vm.max_map_count=151000'.");
    EXPECT_NE(mends(100'000).find("Raise max_qp"), std::string::npos);
    host.max_qid = 1500;
    EXPECT_NE(mends(1000).find("max_qid"), std::string::npos);
    host.verbs.at("dca0").max_cq = 500;
    EXPECT_NE(mends(600).find("max_cq"), std::string::npos);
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

/// The rule or policy that is blamed for IPv4 on eth0, in a table as nft lists it.
std::string blamed(const char *policy, const std::vector<std::string> &rules,
                   const std::string &subchain_rule = "counter", const char *hook = "input")
{
    const auto blockage = find_blockage(
        fmt::format(
            "table inet t {{\n\tset ports {{\n\t\ttype inet_service\n"
            "\t\telements = {{ 53,\n\t\t\t     4791 }}\n\t}}\n\n"
            "\tchain in {{\n\t\ttype filter hook {} priority filter; policy {};\n\t\t{}\n\t}}\n\n"
            "\tchain sub {{\n\t\t{}\n\t}}\n}}\n",
            hook, policy, join(rules, "\n\t\t"), subchain_rule),
        "eth0", false);
    return blockage ? blockage->where : "";
}

TEST(Firewall, NamesARuleThatMayDropThePort)
{
    for (const char *rule : {"udp dport 4791 counter drop", "udp dport { 1, 4000-5000 } drop",
                             "udp dport != 53 drop", "udp dport > 1023 drop",
                             "udp dport @ports reject", "ip saddr 10.0.0.2 udp dport 4791 drop",
                             "iifname \"eth0\" drop", "reject with icmp host-prohibited"})
        EXPECT_EQ(blamed("accept", {rule}), fmt::format("the rule '{}' in chain inet t in", rule));
    EXPECT_EQ(blamed("accept", {"jump sub"}, "udp dport 4791 drop"),
              "the rule 'udp dport 4791 drop' in chain inet t sub");

    for (const char *rule : {"counter", "udp dport < 1024 drop", "tcp dport 4791 drop",
                             "ip saddr 10.0.0.2 drop", "iifname \"eth1\" udp dport 4791 drop",
                             "ct state invalid drop", "counter comment \"then drop it\""})
        EXPECT_EQ(blamed("accept", {rule}), "") << rule;
    EXPECT_EQ(blamed("drop", {"udp dport 4791 drop"}, "counter", "forward"), "");
}

TEST(Firewall, NamesAPolicyUnlessARuleOpensThePort)
{
    for (const char *rule : {"counter", "iif \"lo\" accept", "ct state established,related accept",
                             "tcp dport 4791 accept", "ip saddr 10.0.0.2 accept"})
        EXPECT_EQ(blamed("drop", {rule}), "the policy of chain inet t in") << rule;

    for (const char *rule : {"udp dport 4791 accept", "udp dport @ports accept",
                             "iifname \"eth*\" accept", "ip saddr 10.0.0.2 udp dport 4791 accept"})
        EXPECT_EQ(blamed("drop", {rule, "udp dport 4791 drop"}), "") << rule;
    EXPECT_EQ(blamed("drop", {"jump sub", "reject"}, "udp dport 4791 accept"), "");
}

TEST(Doctor, LinksOfOneNamespaceNeedAWayToEachOther)
{
    for (const std::string_view driver : {drivers::dca, drivers::rxe}) {
        Host host = healthy();
        add_device(host, "other", driver, "eth1", "10.0.0.2");
        const bool ours = driver == drivers::dca;
        EXPECT_EQ(checks_with(Verdict::fault, host), ours ? "" : "reach");

        host.netdevs["eth0"].subnets = host.netdevs["eth1"].subnets = {"10.0.0.0/24"};
        host.netdevs["eth0"].accepts_local = true;
        EXPECT_EQ(checks_with(Verdict::fault, host), ours ? "reach,reach" : "reach");
        host.netdevs["eth1"].accepts_local = true;
        EXPECT_EQ(checks_with(Verdict::fault, host), "");
    }
}

TEST(Doctor, NamesTheFaultsOfEachRdmaCore)
{
    const auto notes = [](uint64_t series, uint64_t update) {
        Host host = healthy();
        host.rdma_core = {series, update};
        std::string text;
        for (const Finding &finding : diagnose(host)) {
            if (finding.verdict == Verdict::note)
                text += contains(finding.message, "ibv_next_poll") ? "poll " : "inline ";
        }
        return text;
    };
    EXPECT_EQ(notes(33, 0), "");
    EXPECT_EQ(notes(39, 0), "inline poll ");
    EXPECT_EQ(notes(44, 11), "inline poll ");
    EXPECT_EQ(notes(44, 12), "poll ");
    EXPECT_EQ(notes(54, 0), "inline poll ");
    EXPECT_EQ(notes(55, 0), "inline ");
    EXPECT_EQ(notes(63, 0), "inline ");
    EXPECT_EQ(notes(63, 1), "");
    EXPECT_EQ(notes(64, 0), "");
}

} // namespace
} // namespace dca
