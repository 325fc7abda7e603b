// SPDX-License-Identifier: GPL-2.0
#include "sources/cluster_record.h"

#include "sources/term_line.h"
#include "util/file.h"
#include "util/text.h"

#include <fmt/core.h>

namespace dca {
namespace {

Period period_in(const TermLine &line)
{
    return {line.number("from"), line.optional("until").value_or(Period::open)};
}

std::string period_terms(const Period &period)
{
    return fmt::format("from={}{}", period.from_ns,
                       period.lasts() ? "" : fmt::format(" until={}", period.until_ns));
}

} // namespace

std::string cluster_paths::network(uint32_t node)
{
    return fmt::format("{}/node{}.net", directory, node);
}

std::string cluster_paths::host_name(uint32_t node)
{
    return fmt::format("{}/node{}.uts", directory, node);
}

Cluster parse_cluster(const std::string &name, std::string_view text)
{
    Cluster cluster;
    LineReader lines(name, text);
    while (const auto next = lines.next()) {
        const TermLine line(lines, *next, {"node", "cut", "shape"});
        const auto small = [&](const char *key) { return static_cast<uint32_t>(line.number(key)); };
        const auto word = [&](const char *key) { return printable(line.name(key)); };

        if (line.kind() == "node")
            cluster.nodes.push_back({small("number"), word("host"), word("device"), word("address"),
                                     word("link_local"), small("gid_index")});
        else if (line.kind() == "cut")
            cluster.cuts.push_back({small("a"), small("b"), period_in(line)});
        else if (line.kind() == "shape")
            cluster.shapings.push_back({small("node"),
                                        {std::chrono::nanoseconds(line.number("delay_ns")),
                                         line.number("loss_ppm"), line.number("bits_per_second")},
                                        period_in(line)});
    }
    return cluster;
}

std::string format_cluster(const Cluster &cluster)
{
    std::string text;
    for (const Node &node : cluster.nodes)
        text += fmt::format(
            "node number={} host={} device={} address={} link_local={} gid_index={}\n", node.number,
            node.host, node.device, node.address, node.link_local, node.gid_index);
    for (const Cut &cut : cluster.cuts)
        text += fmt::format("cut a={} b={} {}\n", cut.a, cut.b, period_terms(cut.period));
    for (const auto &[node, shape, period] : cluster.shapings)
        text += fmt::format("shape node={} delay_ns={} loss_ppm={} bits_per_second={} {}\n", node,
                            shape.delay.count(), shape.loss, shape.bits_per_second,
                            period_terms(period));
    return text;
}

Cluster read_cluster()
{
    return parse_cluster(cluster_paths::record, read_attribute(cluster_paths::record).value_or(""));
}

const Node *find_this_node(const Cluster &cluster)
{
    for (const Node &node : cluster.nodes) {
        if (same_file("/proc/self/ns/net", cluster_paths::network(node.number)))
            return &node;
    }
    return nullptr;
}

} // namespace dca
