// SPDX-License-Identifier: GPL-2.0
// capture
#include "sources/capture.h"
#include "commands/commands.h"
#include "sources/family.h"
#include "util/json_writer.h"
#include "util/output_file.h"
#include "util/stop_signals.h"
#include "util/text.h"
#include "views/pcapng.h"

#include <unistd.h>

#include <future>

namespace dca {
namespace {

/// Takes a capture's packets to a file.
class Recording {
public:
    Recording(Capture &capture, const std::string &path, uint32_t snap_length, uint64_t limit)
        : capture_(capture), file_(path), writer_(snap_length), limit_(limit)
    {
        for (const std::string &device : capture.devices())
            writer_.add_device(device);
        flush();
    }

    /// Waits for packets, and writes them. Returns false once there will be no more.
    bool step()
    {
        const bool more = capture_.read([this](const Packet &packet) { add(packet); });
        try {
            flush();
        } catch (const SystemError &error) {
            capture_.stop();
            file_.commit();
            throw Error(error.what(), "The packets until then are saved, but for the last.");
        }
        if (packets_ == limit_)
            capture_.stop();
        return more && packets_ != limit_;
    }

    void drain()
    {
        while (step()) {
        }
    }

    void finish()
    {
        if (packets_ != limit_)
            missed_ += capture_.missed_at_end();
        const auto now = std::chrono::system_clock::now().time_since_epoch();
        writer_.finish(std::chrono::nanoseconds(now).count(), missed_);
        flush();
        file_.commit();
    }

    [[nodiscard]] uint64_t packets() const { return packets_; }
    [[nodiscard]] uint64_t missed() const { return missed_; }

private:
    void add(const Packet &packet)
    {
        if (packets_ == limit_)
            return;
        writer_.add(packet);
        packets_++;
        missed_ += packet.missed;
    }

    /// Someone may be watching a pipe.
    void flush()
    {
        file_.write(writer_.bytes());
        writer_.clear();
        flush_out();
    }

    Capture &capture_;
    AtomicFile file_;
    PcapngWriter writer_;
    uint64_t limit_;
    uint64_t packets_ = 0;
    uint64_t missed_ = 0;
};

/// The thread takes no signal, since run_family() waits for them in this one.
std::future<void> drain_in_background(Recording &recording)
{
    sigset_t all;
    sigset_t previous;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &previous);
    std::future<void> done = std::async(std::launch::async, [&recording] { recording.drain(); });
    pthread_sigmask(SIG_SETMASK, &previous, nullptr);
    return done;
}

class CaptureCommand final : public Command {
    void describe(Spec &spec) override
    {
        spec.name = "capture";
        spec.summary = "Save packets for Wireshark, same-device traffic included";
        spec.option("-w,--write", "FILE", "Write pcapng to this file; - is standard output", path_)
            .required = true;
        spec.custom("--qp", "QPN", "Only what these QPs send and receive",
                    [this](const std::string &word) {
                        options_.filter.qpns.push_back(parse_qpn(word));
                    })
            .arity = Option::Arity::list;
        spec.choice<std::optional<Direction>>(
            "--direction", "WAY", "Only what is received, or only what is sent",
            options_.filter.direction, {{"in", Direction::in}, {"out", Direction::out}});
        spec.count("-c,--count", "Stop after this many packets", count_, 1);
        spec.option("--duration", "TIME", "Stop after this long", duration_);
        spec.count("-s,--snap-length", "Keep this many bytes of each packet; 128 has all headers",
                   options_.snap_length, 0);
        spec.size("--buffer-size", "The kernel's buffer (default 32M)", options_.buffer_size);
        spec.rest("COMMAND", "Capture for as long as this runs, after --", launch_.command);
        spec.examples = {
            {"capture -w app.pcapng -- ./app", "every device's packets while a program runs"},
            {"capture -d dca0 --qp 17 -c 100 -w qp.pcapng", "the next 100 packets of one QP"},
            {"capture -d dca0,dca1 -w - | wireshark -k -i -", "two devices, live"}};
    }

    ExitStatus run(const Globals &globals) override
    {
        check_options(globals);
        // To tcpdump, 0 means no limit.
        if (options_.snap_length == 0 || options_.snap_length > CaptureOptions::whole_frames)
            options_.snap_length = CaptureOptions::whole_frames;
        options_.filter.pid = globals.pid;
        if (!globals.device.empty()) {
            for (const std::string_view name : split(globals.device, ','))
                options_.filter.devices.emplace_back(name);
        }
        launch_.output_to_stderr = globals.json || path_ == "-";

        const Source source(globals);
        Capture capture(source, options_);
        Recording recording(capture, path_, options_.snap_length, count_);
        if (!launch_.command.empty())
            return follow_command(capture, recording, globals.json);

        follow(capture, recording, globals.json);
        return ExitStatus::done;
    }

    void check_options(const Globals &globals) const
    {
        if (path_ == "-" && globals.json)
            throw UsageError("--json and '-w -' both need standard output");
        if (path_ == "-" && isatty(STDOUT_FILENO) != 0)
            throw UsageError("packets are not for a terminal",
                             "Name a file, or pipe them into 'tshark -r -'.");
        if (duration_ && !launch_.command.empty())
            throw UsageError("--duration and a command both say when to stop", "Give one of them.");
    }

    void follow(Capture &capture, Recording &recording, bool json) const
    {
        const StopSignals signals;
        std::optional<StopSignals::Clock::time_point> deadline;
        if (duration_)
            deadline = StopSignals::Clock::now() + *duration_;

        warn(fmt::format("capturing on {}; Ctrl-C stops",
                         options_.filter.devices.empty() ? "every dca device"
                                                         : join(options_.filter.devices, ", ")));
        for (bool more = true; more;) {
            const StopSignals::Wake wake = signals.wait(capture.fd(), deadline);
            if (wake == StopSignals::Wake::stop || wake == StopSignals::Wake::deadline)
                capture.stop();
            if (wake != StopSignals::Wake::other_signal)
                more = recording.step();
        }
        finish(recording, json);
    }

    ExitStatus follow_command(Capture &capture, Recording &recording, bool json) const
    {
        std::future<void> drained = drain_in_background(recording);
        Ending ending;
        try {
            ending = run_family(launch_);
        } catch (...) {
            capture.stop(); // Or the future would wait for ever.
            throw;
        }

        const StopSignals signals;
        capture.stop();
        if (ending.status != 0)
            warn(fmt::format("{} {}", launch_.command[0], ending.description));
        try {
            drained.get();
            finish(recording, json);
        } catch (const OutputClosed &) {
            // A reader that has gone must not turn the command's failure into success.
        } catch (const Error &error) {
            if (ending.status == 0)
                throw;
            warn(error.what());
        }
        return static_cast<ExitStatus>(ending.status);
    }

    static void finish(Recording &recording, bool json)
    {
        recording.finish();
        warn(fmt::format("{} captured, {} missed", plural(recording.packets(), "packet"),
                         recording.missed()),
             recording.missed() == 0
                 ? ""
                 : "Keep less of each (--snap-length 128), or give a larger --buffer-size.");
        if (json) {
            JsonWriter out;
            out.object([&] {
                out.field("packets", recording.packets());
                out.field("missed", recording.missed());
            });
        }
    }

    CaptureOptions options_;
    Launch launch_{.grace = std::chrono::seconds(5)};
    std::string path_;
    uint64_t count_ = UINT64_MAX;
    std::optional<std::chrono::nanoseconds> duration_;
};

} // namespace

void add_capture_commands(Commands &commands)
{
    add_commands<CaptureCommand>(commands);
}

} // namespace dca
