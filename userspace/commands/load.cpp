// SPDX-License-Identifier: GPL-2.0
// rdma-dca-stat load: its options, and the order of things.
#include "commands/commands.h"
#include "util/output.h"
#include "workload/remote.h"
#include "workload/report.h"

#include <csignal>

namespace dca {
namespace {

using workload::Duration;
using workload::Op;
using workload::Pattern;

constexpr Duration default_duration = std::chrono::seconds(5);

std::atomic<bool> interrupted;

/// The first signal asks for an orderly end, and the second does not ask.
void catch_interrupts()
{
    struct sigaction action {};
    action.sa_handler = [](int) { interrupted = true; };
    action.sa_flags = static_cast<int>(SA_RESETHAND | SA_RESTART);
    for (const int signal : {SIGINT, SIGTERM})
        sigaction(signal, &action, nullptr);
}

Op parse_op(const std::string &word)
{
    for (unsigned op = 0; op < workload::op_count; op++)
        if (word == name(static_cast<Op>(op)))
            return static_cast<Op>(op);
    throw UsageError(fmt::format("--op: there is no operation '{}'", word),
                     "Choose from send, write, read, fetch-add and compare-swap.");
}

class LoadCommand final : public Command {
public:
    void describe(Spec &spec) override
    {
        spec.name = "load";
        spec.summary = "Drive a workload on any RDMA device, and verify every byte";
        describe_qps(spec);
        describe_traffic(spec);
        describe_run(spec);
        spec.examples = {
            {"load -d dca0 --qps 8192 --busy 1", "What QPs cost when one in a hundred is busy"},
            {"load --op send,write,read --size 64k --pattern bursts", "Mixed traffic in bursts"},
            {"load --qps 1000 --receives 128 --busy 0 --hold 10m", "Idle QPs to look at"},
            {"load --listen 10.0.0.1", "Serve one run from another host"},
            {"load --connect 10.0.0.1 --op fetch-add", "That run"},
        };
    }

    ExitStatus run(const Globals &globals) override
    {
        if (globals.pid || !globals.debugfs.empty())
            throw UsageError("load takes neither --pid nor --debugfs");
        settle_spec(globals);
        if (listen_.empty())
            drive(globals.json);
        else
            serve(globals.json);
        return ExitStatus::done;
    }

private:
    void describe_qps(Spec &spec)
    {
        workload::Shape &shape = spec_.shape;
        spec.option("-n,--qps", "N", "QPs to connect (default 64)", shape.qps);
        spec.option("--depth", "N", "Requests that each queue holds (default 128)", shape.depth);
        spec.choice("--transport", "TYPE", "Kind of QP (default rc)", shape.datagram,
                    {{"rc", false}, {"ud", true}});
        spec.flag("--srq", "Receive through one shared queue", shape.srq);
        spec.option("--receives", "N", "Receives kept posted (default: --depth for sends, else 0)",
                    receives_);
        spec.flag("--random-receives", "Give receives random wr_ids and addresses",
                  shape.random_receives);
        spec.option("--own-cq", "N", "Give each QP a receive CQ of N entries", shape.own_cq);
        spec.flag("--on-demand", "Register the buffers for on-demand paging", shape.on_demand);
        spec.option("--ack-timeout", "N", "Resend after 4.096 us times 2 to the N (default 16)",
                    shape.ack_timeout);
        spec.option("--gid-index", "N", "GID to use (default: IPv4, else IPv6)", spec_.gid_index);
    }

    void describe_traffic(Spec &spec)
    {
        workload::Traffic &traffic = spec_.traffic;
        spec.list(
            "--op", "OP",
            "send, write, read, fetch-add, compare-swap, or a mix (default write; UD, SRQ: send)",
            ops_);
        spec.size("-s,--size", "Bytes in a message (default 1k)", size_);
        spec.custom("--min-size", "SIZE", "Vary the size between this and --size",
                    [this](const std::string &word) { min_size_ = parse_size(word); });
        spec.option("--busy", "PERCENT", "Share of the QPs that send (default 100)",
                    traffic.busy_percent);
        std::vector<std::pair<std::string, Pattern>> patterns;
        for (const Pattern pattern : {Pattern::steady, Pattern::bursts, Pattern::churn})
            patterns.emplace_back(name(pattern), pattern);
        spec.choice("--pattern", "NAME", "How the busy QPs change (default steady)",
                    traffic.pattern, patterns);
        spec.option("--period", "TIME", "Length of a burst, a pause or a turn (default 2s)",
                    traffic.period);
        spec.option("--window", "N", "Requests in flight in each process (default 64)",
                    spec_.shape.window);
        spec.option("--rate", "N", "Most messages a second (default: no limit)", traffic.rate);
        spec.option("-t,--duration", "TIME", "End the traffic after this long (default 5s)",
                    traffic.duration);
        spec.option("--messages", "N", "End it after N messages for each busy QP",
                    traffic.messages);
        spec.option("--flush", "N", "Then force N QPs into error, and check their flush",
                    traffic.flush);
        spec.option("--seed", "N", "Seed of the data and of every choice (default 1)",
                    spec_.shape.seed);
    }

    void describe_run(Spec &spec)
    {
        spec.option("--processes", "N", "Spread the QPs over N processes", spec_.processes);
        spec.option("--listen", "ADDRESS", "Serve one run, which the client describes", listen_);
        spec.option("--connect", "HOST", "Connect the QPs to that server's", spec_.server);
        spec.count("--port", "The server's rdma_cm port (default 18600)", spec_.port, 1);
        spec.option("--hold", "TIME", "After the report, keep the QPs for this long", hold_);
        spec.option("--settle", "TIME", "Least wait before measuring idle QPs (default 1.5s)",
                    spec_.settle);
        spec.flag("--no-memory", "Do not measure memory, and so do not wait", no_memory_);
        spec.option("--timeout", "TIME", "Fail after this long without progress (default 30s)",
                    spec_.timeout);
        spec.flag("-q,--quiet", "Show no progress", quiet_);
    }

    /// Fills in the defaults that depend on other options.
    void settle_spec(const Globals &globals)
    {
        if (!listen_.empty() && !spec_.server.empty())
            throw UsageError("--listen and --connect are for two different hosts");
        workload::Shape &shape = spec_.shape;
        workload::Traffic &traffic = spec_.traffic;
        if (ops_.empty())
            ops_.emplace_back(shape.datagram || shape.srq ? "send" : "write");
        traffic.ops.clear();
        for (const std::string &word : ops_)
            traffic.ops.push_back(parse_op(word));
        if (!traffic.duration && !traffic.messages)
            traffic.duration = default_duration;

        const auto narrow = [](uint64_t size) {
            return static_cast<uint32_t>(std::min<uint64_t>(size, UINT32_MAX));
        };
        shape.max_size = narrow(size_);
        shape.min_size = narrow(min_size_.value_or(size_));
        shape.receives = receives_.value_or(traffic.uses(Op::send) ? shape.depth : 0);
        spec_.device = globals.device;
        spec_.measure_memory = !no_memory_;
        validate(spec_);
    }

    void drive(bool json) const
    {
        workload::ProgressLine line(spec_, quiet_);
        workload::Run run(spec_, {.show = [&](const auto &progress) { line.show(progress); },
                                  .interrupted = [] { return interrupted.load(); }});
        catch_interrupts();
        const workload::Report report = run.perform();
        line.clear();
        (json ? workload::print_json : workload::print_text)(spec_, report);
        flush_out();
        run.hold(hold_);
        run.finish();
    }

    void serve(bool json) const
    {
        workload::Listener listener(listen_, spec_.port);
        if (!quiet_)
            warn(fmt::format("listening on {} port {}", listen_, spec_.port));
        print_served(workload::serve(listener, spec_.timeout), json);
    }

    workload::Spec spec_;
    std::vector<std::string> ops_;
    std::optional<uint32_t> receives_;
    uint64_t size_ = workload::Shape{}.max_size;
    std::optional<uint64_t> min_size_;
    std::string listen_;
    Duration hold_{};
    bool no_memory_ = false;
    bool quiet_ = false;
};

} // namespace

void add_load_commands(Commands &commands)
{
    add_commands<LoadCommand>(commands);
}

} // namespace dca
