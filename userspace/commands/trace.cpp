// SPDX-License-Identifier: GPL-2.0
#include "views/trace.h"
#include "commands/commands.h"
#include "sources/bundle.h"
#include "sources/source.h"
#include "sources/trace_instance.h"
#include "sources/trace_reader.h"
#include "util/output_file.h"
#include "util/text.h"
#include "views/perfetto.h"

#include <algorithm>

namespace dca {
namespace {

constexpr uint64_t bad_lines_shown = 10;

constexpr std::array known_events{
    "dca_sq_flush_cqe",  "dca_rq_flush_cqe", "hns_sq_flush_cqe", "hns_rq_flush_cqe",
    "dca_attach",        "dca_detach",       "dca_pool_grow",    "dca_pool_shrink",
    "dca_pool_overflow", "dca_qp_state",     "dca_sq_wqe",       "dca_rq_wqe",
    "dca_srq_wqe",       "dca_cqe",          "dca_retransmit",   "dca_nak",
    "dca_drop",          "dca_async_event",  "dca_inject",       "dca_mr"};

/// A stop signal came while a saved trace was being read.
struct Interrupted : std::exception {};

struct TraceOptions {
    TraceFilter filter;
    std::string file;
    std::string perfetto;
    bool summary = false;
    bool json = false;
    uint64_t count = UINT64_MAX;
    std::optional<std::chrono::nanoseconds> duration;
    uint64_t buffer_size = TraceInstance::default_buffer_size;
};

/// Takes a trace's items to the listing, the summary and the timeline.
class TraceRun {
public:
    /// With `prefiltered`, the kernel has already chosen the flushes by device and owner, which
    /// their text does not tell.
    TraceRun(const TraceOptions &options, bool prefiltered)
        : options_(options), prefiltered_(prefiltered),
          listing_(!options.summary && options.perfetto.empty())
    {
        if (options.perfetto.empty())
            return;
        timeline_file_.emplace(options.perfetto);
        timeline_.emplace([this](std::string_view text) { timeline_file_->write(text); });
    }

    ExitStatus consume(LineReader lines)
    {
        TraceReader reader(lines);
        try {
            std::optional<TraceReader::Item> item;
            while (summary_.events() < options_.count && (item = reader.next()))
                std::visit([this](const auto &part) { take(part); }, *item);
        } catch (const Interrupted &) {
            warn(lines.locate("interrupted"));
        }
        return finish(reader.empty() && !prefiltered_ ? lines.name() : "");
    }

private:
    void take(const TraceEvent *event)
    {
        const bool chosen =
            prefiltered_ && event->name.starts_with("dca_") && event->kind == EventKind::flush;
        if (!chosen && !options_.filter.wants(*event))
            return;
        unplaced_ += !chosen && !options_.filter.device.empty() && event->device.empty() ? 1 : 0;

        const std::optional<Span> span = listing_ ? std::nullopt : spans_.add(*event);
        summary_.add(*event, span);
        if (timeline_)
            timeline_->add(*event, span);
        if (listing_ && options_.json)
            write_event(json_, *event);
        else if (listing_)
            write_out(format_event(*event));
    }

    void take(const TraceLoss &loss)
    {
        spans_.forget();
        summary_.add(loss);
        if (timeline_)
            timeline_->add(loss);
        if (listing_ && options_.json)
            write_loss(json_, loss);
        else if (listing_)
            write_out(format_loss(loss));
    }

    void take(const BadLine &line)
    {
        if (++bad_lines_ <= bad_lines_shown)
            warn(line.message);
    }

    /// `empty_file` names the input, if that was saved and has no line.
    ExitStatus finish(const std::string &empty_file)
    {
        if (timeline_ && timeline_file_) {
            timeline_->finish();
            timeline_file_->commit();
        }
        const bool summarise = !listing_ && options_.perfetto != "-";
        if (summarise && options_.json)
            summary_.write(json_);
        else if (summarise)
            summary_.print();

        if (const std::string loss = summary_.describe_loss(); !loss.empty())
            warn(loss, "Record fewer events, or into a larger buffer (--buffer-size).");
        if (spans_.overflowed() != 0)
            warn(
                fmt::format("the times leave out {} pages and requests: too many were open at once",
                            spans_.overflowed()));
        if (unplaced_ != 0)
            warn(fmt::format("kept {} that may be another device's: the trace does not say",
                             plural(unplaced_, "event")));
        if (bad_lines_ != 0)
            throw Error(
                fmt::format("left out {} that could not be read", plural(bad_lines_, "line")));
        if (!empty_file.empty())
            warn(empty_file + " is empty: no event was recorded, or the copy failed",
                 "tar and rsync copy tracefs files as empty; use 'cp' or 'cat'.");
        else if (summary_.events() == 0)
            warn("there was no event to show");
        return ExitStatus::done;
    }

    const TraceOptions &options_;
    bool prefiltered_;
    bool listing_;
    JsonWriter json_;
    SpanMatcher spans_;
    TraceSummary summary_;
    std::optional<AtomicFile> timeline_file_;
    std::optional<PerfettoWriter> timeline_;
    uint64_t bad_lines_ = 0;
    uint64_t unplaced_ = 0;
};

class TraceCommand final : public Command {
    void describe(Spec &spec) override
    {
        spec.name = "trace";
        spec.summary = "Follow events, or read a saved trace";
        spec.reads_bundles = true;
        spec.option("-f,--file", "FILE", "Read this saved trace; - is standard input",
                    options_.file);
        spec.list("-e,--event", "NAME", "Only these events, such as attach, flush or 'pool_*'",
                  options_.filter.events);
        spec.custom("--qp", "QPN", "Only these QPs",
                    [this](const std::string &word) {
                        options_.filter.qpns.push_back(parse_qpn(word));
                    })
            .arity = Option::Arity::list;
        spec.flag("-s,--summary", "Print counts and times instead of the events", options_.summary);
        spec.option("--perfetto", "FILE",
                    "Write a timeline for ui.perfetto.dev, and print the summary",
                    options_.perfetto);
        spec.count("-n,--count", "Stop after this many events", options_.count, 1);
        spec.option("--duration", "TIME", "Stop following after this long", options_.duration);
        spec.size("--buffer-size", "The kernel's buffer for each CPU (default 4M)",
                  options_.buffer_size);
        spec.examples = {{"trace -e flush", "follow flushes until Ctrl-C"},
                         {"trace --pid 812 --duration 5s --summary",
                          "attach times and latencies of one process"},
                         {"trace --file report.txt --perfetto timeline.json",
                          "a timeline from 'trace-cmd report'"}};
    }

    ExitStatus run(const Globals &globals) override
    {
        options_.json = globals.json;
        options_.filter.device = globals.device;
        options_.filter.pid = globals.pid;
        check_options(globals);

        if (!options_.file.empty())
            return read_file();
        return globals.from.empty() ? follow(globals) : read_bundled(globals);
    }

    void check_options(const Globals &globals) const
    {
        if (!options_.file.empty() && !globals.from.empty())
            throw UsageError("--file and --from both say what to read", "Give one of them.");
        const std::string &input = options_.file.empty() ? globals.from : options_.file;
        if (options_.duration && !input.empty())
            throw UsageError("--duration is for following, not for a saved trace");
        if (same_file(input, options_.perfetto))
            throw UsageError(fmt::format("--perfetto would overwrite {}", input));

        for (const std::string &pattern : options_.filter.events) {
            // A full name is taken on trust, since a later module may have more events.
            if (!is_dca_event(pattern) &&
                std::none_of(known_events.begin(), known_events.end(),
                             [&](const char *name) { return event_matches(pattern, name); }))
                throw UsageError(
                    fmt::format("--event: no event is named '{}'", pattern),
                    fmt::format("The events are: {}.",
                                join({known_events.begin(), known_events.end()}, ", ")));
        }
    }

    ExitStatus read_file()
    {
        const std::string name = options_.file == "-" ? "standard input" : options_.file;
        if (is_directory(options_.file))
            throw Error(name + " is a directory, not a trace", "Read a bundle with --from.");
        const Fd input = open_input(options_.file);
        const StopSignals signals;
        return TraceRun(options_, false)
            .consume({name, [&](std::span<char> buffer) {
                          flush_out(); // The input may be a pipe that someone is watching.
                          if (signals.wait(input.get(), std::nullopt) == StopSignals::Wake::stop)
                              throw Interrupted();
                          return read_some(input, buffer, name);
                      }});
    }

    ExitStatus read_bundled(const Globals &globals)
    {
        const Source source(globals);
        const std::string *trace = source.saved(bundle_paths::trace);
        if (trace == nullptr)
            throw Error(globals.from + " has no trace",
                        "'rdma-dca-stat bundle --trace 5s FILE' records one.");
        return TraceRun(options_, false)
            .consume({globals.from + ':' + bundle_paths::trace, std::string_view(*trace)});
    }

    ExitStatus follow(const Globals &globals)
    {
        const Source source(globals);
        if (!source.live())
            throw UsageError("a copy of debugfs has no events to follow",
                             "Give a saved trace with --file.");
        if (!globals.device.empty())
            (void)source.read({});

        const StopSignals signals;
        TraceRun run(options_, true);
        TraceInstance instance(options_.filter, options_.buffer_size);
        std::optional<StopSignals::Clock::time_point> deadline;
        if (options_.duration)
            deadline = StopSignals::Clock::now() + *options_.duration;

        warn(fmt::format("following {}; Ctrl-C stops",
                         plural(instance.event_count(), "tracepoint")));
        return run.consume({"trace_pipe", [&](std::span<char> buffer) {
                                flush_out();
                                return instance.read(buffer, signals, deadline);
                            }});
    }

    TraceOptions options_;
};

} // namespace

void add_trace_commands(Commands &commands)
{
    add_commands<TraceCommand>(commands);
}

} // namespace dca
