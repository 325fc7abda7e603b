// SPDX-License-Identifier: GPL-2.0
// doctor and bundle: what to run before asking for help.
#include "commands/commands.h"
#include "doctor/checks.h"
#include "sources/bundle.h"
#include "sources/collect.h"
#include "sources/source.h"
#include "util/output_file.h"
#include "views/findings.h"

#include <unistd.h>

#include <algorithm>

namespace dca {
namespace {

class DoctorCommand final : public Command {
    void describe(Spec &spec) override
    {
        spec.name = "doctor";
        spec.summary = "Find set-up faults, and say how to mend each";
        spec.reads_bundles = true;
        spec.examples = {{"doctor", "check this machine; the status is 3 if there are faults"},
                         {"doctor --pid 812", "with a running program's limits, not this shell's"},
                         {"doctor --qps 1000000", "name the limits to raise for that many QPs"}};
        spec.option("--qps", "N", "Also check that one process can have this many QPs", qps_);
    }

    ExitStatus run(const Globals &globals) override
    {
        const Source source(globals);
        if (!globals.device.empty())
            (void)source.read({});

        Findings findings = examine(source, globals);
        std::erase_if(findings, [&](const Finding &finding) {
            return !globals.device.empty() && !finding.device.empty() &&
                   finding.device != globals.device;
        });
        if (globals.json)
            write_out(save_findings(findings));
        else
            print_findings(findings);
        return count_faults(findings) == 0 ? ExitStatus::done : ExitStatus::findings;
    }

    [[nodiscard]] Findings examine(const Source &source, const Globals &globals) const
    {
        if (source.live())
            return diagnose(gather_host(globals), qps_);
        if (qps_ != 0)
            throw UsageError("--qps needs the machine itself, and not saved files");
        if (const std::string *saved = source.saved(bundle_paths::doctor))
            return load_findings(*saved, globals.from + ':' + bundle_paths::doctor);
        throw Error("a copy of debugfs does not show how its machine is set up",
                    "Run doctor on that machine, or read a bundle made there.");
    }

    uint32_t qps_ = 0;
};

class BundleCommand final : public Command {
    void describe(Spec &spec) override
    {
        spec.name = "bundle";
        spec.summary = "Save everything for a bug report; --from reads it back";
        spec.option("FILE", "FILE", "The archive to write; - is standard output", file_).required =
            true;
        spec.option("--trace", "TIME", "First record every event for this long", trace_time_);
        spec.examples = {{"bundle report.tar.gz --trace 2s",
                          "save this machine's state and two seconds of events"},
                         {"qp --from report.tar.gz", "read it anywhere"}};
    }

    ExitStatus run(const Globals &globals) override
    {
        if (globals.pid)
            throw UsageError("a bundle holds every process", "Give --pid when reading it.");
        if (file_ == "-" && isatty(STDOUT_FILENO) != 0)
            throw UsageError("a bundle is binary, and standard output is a terminal");
        const Source source(globals);
        if (trace_time_ && !source.live())
            throw UsageError("--trace needs a running device, not a copy");

        AtomicFile output(file_);
        std::vector<Gap> gaps;
        Files files;
        if (trace_time_)
            files[bundle_paths::trace] = collect_trace(globals.device, *trace_time_);
        collect(source, files, gaps);
        try {
            if (source.live())
                files[bundle_paths::doctor] = save_findings(diagnose(gather_host(globals)));
        } catch (const Error &error) {
            gaps.push_back({error.what(), error.mend()});
        }

        const std::string archive = pack_bundle(std::move(files));
        output.write(archive);
        output.commit();
        report(archive.size(), gaps, globals);
        return ExitStatus::done;
    }

    void report(size_t size, const std::vector<Gap> &gaps, const Globals &globals) const
    {
        for (const Gap &gap : gaps)
            warn("not in the bundle: " + gap.cause, gap.mend);
        if (file_ == "-")
            return;
        if (!globals.json)
            return print("Saved {} ({}).\n", file_, format_size(static_cast<double>(size)));
        write_out(to_json([&](JsonWriter &json) {
            json.field("file", file_);
            json.field("size_bytes", size);
        }));
    }

    std::string file_;
    std::optional<std::chrono::nanoseconds> trace_time_;
};

} // namespace

void add_support_commands(Commands &commands)
{
    add_commands<DoctorCommand, BundleCommand>(commands);
}

} // namespace dca
