// SPDX-License-Identifier: GPL-2.0
// cluster
#include "views/cluster.h"
#include "cluster/enter.h"
#include "cluster/faults.h"
#include "cluster/lifecycle.h"
#include "cluster/plan.h"
#include "commands/commands.h"
#include "sources/family.h"
#include "sources/source.h"
#include "util/json_writer.h"
#include "util/text.h"

#include <cmath>

namespace dca {
namespace {

std::chrono::nanoseconds parse_link_delay(std::string_view word)
{
    const std::chrono::nanoseconds delay = parse_duration(word);
    // Elsewhere a bare number is seconds, and to tc it is microseconds.
    if (delay.count() != 0 && is_digit(word.back()))
        throw UsageError(fmt::format("'{0}' has no unit, as in {0}ms", word));
    if (delay > std::chrono::minutes(1))
        throw UsageError(fmt::format("'{}' is more than a minute", word));
    return delay;
}

uint64_t parse_link_loss(std::string_view word)
{
    // Elsewhere a bare number is a share, and to tc it is a percentage.
    if (!word.ends_with('%') && word != "0")
        throw UsageError(fmt::format("'{}' is not a percentage such as 1% or 0.5%", word));
    const double percent = parse_real(word.substr(0, word.rfind('%')));
    const double loss = std::round(percent / 100 * LinkShape::all_lost);
    if (percent != 0 && (loss < 1 || percent > 100))
        throw UsageError(fmt::format("'{}' is neither 0 nor from 0.0001% to 100%", word));
    return static_cast<uint64_t>(loss);
}

uint64_t parse_link_rate(std::string_view word)
{
    constexpr uint64_t least = 1000;
    const uint64_t bits = parse_bit_rate(word);
    if (bits != 0 && bits < least)
        throw UsageError(fmt::format("'{}' is less than 1kbit", word));
    return bits;
}

class ClusterCommand final : public Command {
    void describe(Spec &spec) override
    {
        spec.name = "cluster";
        spec.summary =
            "Make nodes on one bridge, run commands on them, and cut or shape their links";
        spec.reads_bundles = true;

        Option &action = spec.option("ACTION", "", "What to do", action_);
        action.required = true;
        action.choices = {"up", "exec", "list", "cut", "shape", "heal", "down"};
        spec.rest("ARGUMENTS",
                  "As in the examples. A node is a number from 1, a host name or an address",
                  words_);
        spec.custom("--delay", "TIME", "For shape: added to each packet, each way",
                    [this](const std::string &word) { shape().delay = parse_link_delay(word); });
        spec.custom("--loss", "PERCENT", "For shape: packets lost each way, such as 1%",
                    [this](const std::string &word) { shape().loss = parse_link_loss(word); });
        spec.custom(
            "--rate", "RATE", "For shape: the limit each way, such as 20mbit",
            [this](const std::string &word) { shape().bits_per_second = parse_link_rate(word); });

        spec.examples = {
            {"cluster up 3", "three nodes, each with its own device, address and host name"},
            {"cluster exec 2 -- ./server", "run it on node 2, and exit with its status"},
            {"cluster list", "the nodes, with their cuts and shapes"},
            {"cluster cut 1 2", "nothing passes between nodes 1 and 2"},
            {"cluster shape 3 --delay 20ms --loss 1% --rate 100mbit", "a poor link for node 3"},
            {"cluster heal", "undo every cut and shape; 'heal 1 2' undoes one cut"},
            {"cluster down", "kill the nodes' processes, and remove everything"}};
    }

    ExitStatus run(const Globals &globals) override
    {
        if (shape_ && action_ != "shape")
            throw UsageError("--delay, --loss and --rate are for 'cluster shape'");
        if (globals.pid || !globals.device.empty())
            throw UsageError("cluster takes nodes, not a --device or a --pid");
        if (action_ != "list" && (!globals.from.empty() || !globals.debugfs.empty()))
            throw UsageError(fmt::format("'cluster {}' works on this machine only", action_));

        if (action_ == "exec")
            return exec();
        if (action_ == "down")
            down(globals.json);
        else
            show_cluster(action_ == "up"     ? up()
                         : action_ == "list" ? list(globals)
                                             : change_links(),
                         globals.json);
        return ExitStatus::done;
    }

    void expect(bool satisfied, std::string_view what) const
    {
        if (!satisfied)
            throw UsageError(fmt::format("'cluster {}' takes {}", action_, what),
                             "Try 'rdma-dca-stat cluster --help'.");
    }

    [[nodiscard]] Cluster up() const
    {
        expect(words_.size() == 1, "the number of nodes");
        return cluster::bring_up(
            static_cast<uint32_t>(parse_count(words_[0], 1, cluster::max_nodes)));
    }

    [[nodiscard]] Cluster list(const Globals &globals) const
    {
        expect(words_.empty(), "no argument");
        return Source(globals).cluster();
    }

    void down(bool json) const
    {
        expect(words_.empty(), "no argument");
        const size_t count = cluster::take_down();
        if (json) {
            JsonWriter out;
            out.object([&] { out.field("removed", count); });
        } else {
            print("removed {}\n", plural(count, "node"));
        }
    }

    [[nodiscard]] ExitStatus exec() const
    {
        expect(words_.size() >= 2, "a node, and then '--' and a command");
        // Under the lock, so that `down` either finds this process on its node or has been first.
        const cluster::Store store = cluster::Store::open();
        cluster::enter(store.cluster, store.cluster.node(words_[0]));
        return static_cast<ExitStatus>(become({words_.begin() + 1, words_.end()}));
    }

    [[nodiscard]] Cluster change_links() const
    {
        if (action_ == "shape")
            expect(words_.size() == 1, "one node");
        else if (action_ == "cut")
            expect(words_.size() == 2, "two nodes");
        else
            expect(words_.size() == 2 || words_.empty(), "two nodes, or none");

        cluster::Store store = cluster::Store::open();
        if (words_.empty()) {
            cluster::heal_all(store);
        } else if (action_ == "shape") {
            cluster::reshape(store, store.cluster.node(words_[0]), shape_.value_or(LinkShape()));
        } else {
            const Node &a = store.cluster.node(words_[0]), &b = store.cluster.node(words_[1]);
            expect(&a != &b, "two different nodes");
            (action_ == "cut" ? cluster::cut : cluster::heal)(store, a, b);
        }
        return store.cluster;
    }

    LinkShape &shape() { return shape_ ? *shape_ : shape_.emplace(); }

    std::string action_;
    std::vector<std::string> words_;
    std::optional<LinkShape> shape_;
};

} // namespace

void add_cluster_commands(Commands &commands)
{
    add_commands<ClusterCommand>(commands);
}

} // namespace dca
