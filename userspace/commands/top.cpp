// SPDX-License-Identifier: GPL-2.0
#include "commands/commands.h"
#include "top/failure_log.h"
#include "top/qp_report.h"
#include "top/screen.h"
#include "top/terminal.h"
#include "top/wait_watch.h"
#include "util/stop_signals.h"
#include "views/summary.h"

#include <unistd.h>

namespace dca {
namespace {

using namespace std::chrono_literals;
using Clock = StopSignals::Clock;

constexpr auto min_interval = 50ms;
/// Netlink takes quadratic time to list other drivers' QPs, so beyond this their verbs state is
/// left out.
constexpr size_t max_qps_with_verbs_state = 20'000;

void write_sample(const Monitor &monitor)
{
    Table processes = process_page(monitor, {}).table;
    std::erase_if(processes.columns, [](const Column &column) { return column.key == graph_key; });
    const Monitor::Totals &totals = monitor.totals();

    write_out(to_json([&](JsonWriter &json) {
        json.field("unix_time_ms", std::chrono::system_clock::now().time_since_epoch() / 1ms);
        json.field("tx_bytes_per_second", totals.tx_bytes.latest());
        json.field("rx_bytes_per_second", totals.rx_bytes.latest());
        json.field("attaches_per_second", totals.attaches.latest());
        json.field("detaches_per_second", totals.detaches.latest());
        write_summary(json, monitor.model());
        processes.write(json, "processes");
    }));
}

void print_frame(const Frame &frame)
{
    // The last line is the keys, of no use without a terminal.
    bool after_blank = false;
    for (size_t i = 0; i + 1 < frame.size(); i++) {
        std::string text;
        for (const Piece &piece : frame[i])
            text += piece.text;
        text.erase(text.find_last_not_of(' ') + 1);
        if (!text.empty() || !after_blank)
            write_out(text + '\n');
        after_blank = text.empty();
    }
}

class TopCommand final : public Command {
    void describe(Spec &spec) override
    {
        using View = Screen::View;
        spec.name = "top";
        spec.summary = "Processes, pools and QPs, live, with rates and history";
        spec.reads_bundles = true;
        spec.option("-i,--interval", "TIME", "Time between samples (default 1s)", interval_);
        spec.count("-n,--count", "End after this many samples", count_, 1);
        spec.choice<View>("--page", "PAGE", "The page to start on", view_,
                          {{"processes", View::processes},
                           {"pools", View::pools},
                           {"qps", View::qps},
                           {"errors", View::errors}});
        spec.examples = {{"top", "? lists the keys"},
                         {"top --json --interval 5s >>log", "a line of JSON every five seconds"}};
    }

    ExitStatus run(const Globals &globals) override
    {
        if (interval_ < min_interval)
            throw UsageError("--interval: the shortest is 50ms");

        const Source source(globals);
        const StopSignals signals;
        monitor_.add(source.read(parts(true)), Clock::now());
        pid_ = globals.pid;
        waits_.update(source, pid_, monitor_);
        if (!globals.json)
            failures_.emplace(globals.pid).update(source, monitor_);
        in_terminal_ = !globals.json && isatty(STDIN_FILENO) != 0 && isatty(STDOUT_FILENO) != 0;
        if (in_terminal_)
            run_in_terminal(source, signals);
        else
            run_as_stream(source, signals, globals.json);
        return ExitStatus::done;
    }

    [[nodiscard]] Parts parts(bool shows_qps) const
    {
        size_t qps = 0;
        for (const Device &device : monitor_.model().devices)
            qps += device.qps.size();
        const bool first = monitor_.model().devices.empty();
        return {.pools = true,
                .qps = true,
                .qp_pages = true,
                .qp_verbs = shows_qps && (first || qps <= max_qps_with_verbs_state),
                .qp_counters = true,
                .port_counters = true};
    }

    void sample(const Source &source, bool shows_qps)
    {
        try {
            const Clock::time_point time = Clock::now();
            monitor_.add(source.try_read(parts(shows_qps)), time);
            waits_.update(source, pid_, monitor_);
            if (failures_)
                failures_->update(source, monitor_);
        } catch (const Error &error) {
            if (!in_terminal_)
                throw;
            monitor_.log({.device = "top", .text = error.what()});
        }
    }

    Screen make_screen(const Source &source, bool unicode) const
    {
        Screen screen(
            monitor_,
            [this, &source](const Target &qp, size_t width) {
                return report_qp(source, monitor_, failures_->failures(), qp, width);
            },
            unicode);
        screen.show(view_);
        return screen;
    }

    static std::string clock(const Source &source)
    {
        return source.live() ? time_of_day(std::chrono::system_clock::now()) : "saved";
    }

    void run_in_terminal(const Source &source, const StopSignals &signals)
    {
        const Terminal terminal;
        Screen screen = make_screen(source, Terminal::unicode());
        Clock::time_point due = Clock::now() + interval_;

        for (uint64_t samples = 1;;) {
            terminal.draw(screen.draw(Terminal::size(), clock(source)));
            const StopSignals::Wake wake = signals.wait(STDIN_FILENO, due);
            if (wake == StopSignals::Wake::stop || Terminal::hung_up())
                return;
            while (const std::optional<int> key = Terminal::next_key()) {
                if (!screen.press(*key))
                    return;
            }
            if (wake != StopSignals::Wake::deadline)
                continue;
            if (!screen.paused() && samples++ == count_)
                return;
            if (!screen.paused())
                sample(source, screen.shows_qps());
            due = Clock::now() + interval_;
        }
    }

    void run_as_stream(const Source &source, const StopSignals &signals, bool json)
    {
        constexpr Size page{.width = 120, .height = 50};
        Screen screen = make_screen(source, false);
        // What is saved never changes, so one sample says it all.
        const uint64_t count = count_ == UINT64_MAX && !source.live() ? 1 : count_;
        if (json)
            report_gaps(monitor_.model());

        for (uint64_t samples = 1;; samples++) {
            if (json)
                write_sample(monitor_);
            else
                print_frame(screen.draw(page, clock(source)));
            flush_out();
            if (samples == count ||
                signals.wait(-1, Clock::now() + interval_) == StopSignals::Wake::stop)
                return;
            sample(source, screen.shows_qps());
        }
    }

    std::chrono::nanoseconds interval_ = 1s;
    uint64_t count_ = UINT64_MAX;
    Screen::View view_ = Screen::View::processes;
    bool in_terminal_ = false;
    std::optional<Pid> pid_;
    Monitor monitor_;
    WaitWatch waits_;
    std::optional<FailureLog> failures_; ///< not for JSON, which has no errors
};

} // namespace

void add_top_commands(Commands &commands)
{
    add_commands<TopCommand>(commands);
}

} // namespace dca
