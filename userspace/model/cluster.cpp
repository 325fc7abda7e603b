// SPDX-License-Identifier: GPL-2.0
#include "model/cluster.h"

#include "model/dump.h"
#include "util/error.h"
#include "util/text.h"
#include "util/units.h"

#include <fmt/core.h>

#include <algorithm>

namespace dca {

double LinkShape::loss_percent() const
{
    return static_cast<double>(loss) * 100 / all_lost;
}

std::string LinkShape::text() const
{
    std::vector<std::string> parts;
    if (delay.count() != 0)
        parts.push_back("delay " + format_duration(delay));
    if (loss != 0)
        parts.push_back(fmt::format("loss {:g}%", loss_percent()));
    if (bits_per_second != 0)
        parts.push_back("rate " + format_bit_rate(static_cast<double>(bits_per_second)));
    return join(parts, ", ");
}

const Node &Cluster::node(std::string_view word) const
{
    for (const Node &each : nodes) {
        if (to_number(word) == each.number || word == each.host || word == each.address)
            return each;
    }
    throw UsageError(fmt::format("there is no node '{}'", printable(word)),
                     fmt::format("The nodes count from 1 to {}.", nodes.size()));
}

const Node *Cluster::owner_of(std::string_view device) const
{
    const auto found = std::ranges::find(nodes, device, &Node::device);
    return found != nodes.end() ? &*found : nullptr;
}

std::optional<Path> Cluster::path(std::string_view device, std::string_view address) const
{
    const Node *near = owner_of(device);
    for (const Node &far : nodes) {
        if (near != nullptr && near != &far &&
            (address == far.address || address == far.link_local))
            return Path{near, &far};
    }
    return std::nullopt;
}

std::vector<uint32_t> Cluster::cut_off_from(const Node &node) const
{
    std::vector<uint32_t> others;
    for (const Cut &cut : cuts) {
        if (cut.period.lasts() && (cut.a == node.number || cut.b == node.number))
            others.push_back(cut.a == node.number ? cut.b : cut.a);
    }
    std::ranges::sort(others);
    return others;
}

LinkShape Cluster::shape_of(const Node &node) const
{
    const auto found = std::ranges::find_if(shapings, [&](const Shaping &shaping) {
        return shaping.node == node.number && shaping.period.lasts();
    });
    return found != shapings.end() ? found->shape : LinkShape();
}

std::string Cluster::describe_cut(const Path &path, const Period &period) const
{
    const auto cut = std::find_if(cuts.rbegin(), cuts.rend(), [&](const Cut &each) {
        return each.parts(path.near->number, path.far->number) && each.period.overlaps(period);
    });
    if (cut == cuts.rend())
        return {};

    const std::string link =
        fmt::format("the link between {} and {}", path.near->host, path.far->host);
    const std::string from = dump::format_time(cut->period.from_ns);
    if (cut->period.lasts())
        return fmt::format("{} has been cut since {}", link, from);
    return fmt::format("{} was cut from {} to {}", link, from,
                       dump::format_time(cut->period.until_ns));
}

std::string Cluster::describe_shapes(const Path &path, const Period &period) const
{
    std::vector<std::string> links;
    for (const Node *end : {path.near, path.far}) {
        const auto last =
            std::find_if(shapings.rbegin(), shapings.rend(), [&](const Shaping &each) {
                return each.node == end->number && each.period.overlaps(period);
            });
        if (last != shapings.rend())
            links.push_back(
                fmt::format("{}'s link was shaped ({})", end->host, last->shape.text()));
    }
    return join(links, ", and ");
}

} // namespace dca
