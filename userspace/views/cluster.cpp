// SPDX-License-Identifier: GPL-2.0
#include "views/cluster.h"

#include "util/text.h"
#include "views/table.h"

namespace dca {
namespace {

struct NodeRow : Node {
    std::string cut_from, shape;
};

void print_nodes(const Cluster &cluster)
{
    std::vector<NodeRow> rows;
    for (const Node &node : cluster.nodes) {
        std::vector<std::string> others;
        for (const uint32_t other : cluster.cut_off_from(node))
            others.push_back(std::to_string(other));
        rows.push_back({node, join(others, ","), cluster.shape_of(node).text()});
    }

    TableOf table(std::move(rows));
    table.add("node", "Node", Kind::id, &Node::number);
    table.add("host", "Host", Kind::text, &Node::host);
    table.add("device", "Device", Kind::text, &Node::device);
    table.add("address", "Address", Kind::text, &Node::address);
    table.add("gid_index", "GID", Kind::id, &Node::gid_index);
    table.add("cut_from", "Cut from", Kind::text, &NodeRow::cut_from);
    table.add("shape", "Shape", Kind::text, &NodeRow::shape);
    table.print();
}

void write_node(JsonWriter &json, const Cluster &cluster, const Node &node)
{
    json.field("node", node.number);
    json.field("host", node.host);
    json.field("device", node.device);
    json.field("address", node.address);
    json.field("gid_index", node.gid_index);
    json.key("cut_from").array([&] {
        for (const uint32_t other : cluster.cut_off_from(node))
            json.value(other);
    });

    const LinkShape shape = cluster.shape_of(node);
    json.field("delay_ns", shape.delay.count());
    json.field("loss_percent", shape.loss_percent());
    json.field("bits_per_second",
               shape.bits_per_second != 0 ? std::optional(shape.bits_per_second) : std::nullopt);
}

} // namespace

void show_cluster(const Cluster &cluster, bool json)
{
    if (json) {
        JsonWriter out;
        out.object([&] {
            out.objects("nodes", cluster.nodes,
                        [&](const Node &node) { write_node(out, cluster, node); });
        });
    } else if (cluster.nodes.empty()) {
        print("no cluster is up\n");
    } else {
        print_nodes(cluster);
    }
}

} // namespace dca
