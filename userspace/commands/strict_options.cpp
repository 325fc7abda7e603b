// SPDX-License-Identifier: GPL-2.0
#include "commands/strict_options.h"

#include "sources/strict_files.h"
#include "sources/symbols.h"
#include "util/text.h"

#include <fmt/core.h>
#include <unistd.h>

#include <cstdio>
#include <filesystem>
#include <random>

namespace dca {
namespace {

std::string nic_names()
{
    std::vector<std::string> names;
    for (const auto &nic : known_nics())
        names.push_back(nic.first);
    return join(names, ", ");
}

Caps read_caps(const std::string &like)
{
    const auto nic = known_nics().find(lower(like));
    if (nic == known_nics().end() && !path_exists(like))
        throw UsageError(fmt::format("'{}' is neither a known NIC nor a file", printable(like)),
                         fmt::format("The NICs are: {}.", nic_names()));
    const std::string text =
        nic != known_nics().end() ? std::string(nic->second) : read_all(open_input(like), like);
    LineReader lines(like, text);
    return parse_caps(lines);
}

std::string find_library()
{
    const std::filesystem::path self = resolve_path("/proc/self/exe");
    std::string path = self.parent_path().parent_path() / "lib/librdma-dca-preload.so";
    if (!path_exists(path))
        throw Error("there is no " + path, "Install or copy it together with rdma-dca-stat.");
    if (path.find_first_of(" :") != std::string::npos)
        throw Error(fmt::format("LD_PRELOAD cannot name '{}'", path),
                    "Install the tool where the path has no space and no colon.");
    return path;
}

/// Otherwise the loader would complain in every process of another user.
bool is_readable_by_all(std::filesystem::path path)
{
    using std::filesystem::perms;
    std::error_code error;
    for (perms needed = perms::others_read; path.has_relative_path(); path = path.parent_path()) {
        if ((status(path, error).permissions() & needed) == perms::none)
            return false;
        needed = perms::others_exec;
    }
    return true;
}

/// As posix_spawnp() will.
std::string find_program(const std::string &name)
{
    const char *path = std::getenv("PATH"); // NOLINT(concurrency-mt-unsafe): there is one thread
    if (name.find('/') != std::string::npos)
        return name;
    for (const std::string_view directory : split(path != nullptr ? path : "/bin:/usr/bin", ':')) {
        std::string program = std::filesystem::path(directory) / name;
        if (access(program.c_str(), X_OK) == 0 && !is_directory(program))
            return program;
    }
    return {};
}

/// A 32-bit loader would complain of our library, and that of another C library may give up.
bool has_foreign_loader(const std::string &command)
{
    const std::string loader = read_loader(find_program(command));
    return !loader.empty() && !same_file(loader, read_loader("/proc/self/exe"));
}

/// The variable's present value, then `word`.
std::string extended(const char *name, std::string_view word)
{
    const char *value = std::getenv(name); // NOLINT(concurrency-mt-unsafe): there is one thread
    return value != nullptr && *value != 0 ? fmt::format("{}:{}", value, word) : std::string(word);
}

void preload(Launch &launch)
{
    launch.environment["LD_PRELOAD"] = extended("LD_PRELOAD", find_library());
    // AddressSanitizer wants to be the first library, but has no need to be before ours.
    launch.environment["ASAN_OPTIONS"] = extended("ASAN_OPTIONS", "verify_asan_link_order=0");
}

/// For call sites and for what ib_core refuses, without which a plain run is still worth making.
Fd try_preload(const Source &source, Launch &launch)
{
    try {
        if (has_foreign_loader(launch.command[0]) ||
            (launch.user && !is_readable_by_all(find_library())))
            return {};
        Fd session = open_session(source, {});
        preload(launch);
        return session;
    } catch (const Error &) {
        return {};
    }
}

} // namespace

void StrictOptions::describe(Spec &spec)
{
    spec.flag("--strict", "Be as awkward as the specification allows, and name each misuse",
              strict_);
    spec.option("--seed", "N", "Fixes strict mode's choices (default: random)", seed_);
    spec.custom("--suppress", "FILE", "Ignore the misuses that it lists, as KIND FUNCTION",
                [this](const std::string &path) { suppression_files_.push_back(path); });
    spec.option("--like", "NIC", "Have the limits in a file, or of " + nic_names(), like_);
}

Fd StrictOptions::apply(const Source &source, RunReport &report, Launch &launch) const
{
    const bool strict = strict_ || report.fails_on("misuse");
    if (!strict && (seed_ || !suppression_files_.empty()))
        throw UsageError("--seed and --suppress are for strict mode", "Add --strict.");
    if (!strict && !like_)
        return try_preload(source, launch);

    // UCX's helper thread arms without polling again, and leaves the rest to its timer.
    report.suppressions = {{"lost-wakeup", "libucs.so*"}};
    for (const std::string &path : suppression_files_) {
        const std::string text = read_all(open_input(path), path);
        LineReader lines(path, text);
        std::ranges::move(parse_suppressions(lines), std::back_inserter(report.suppressions));
    }
    Caps terms = like_ ? read_caps(*like_) : Caps();
    report.like = like_.value_or("");
    if (strict) {
        report.seed = seed_.value_or(std::random_device()());
        terms.insert({{"strict", 1}, {"seed", *report.seed}});
    }

    preload(launch);
    Fd session = open_session(source, terms);
    // Now, in case the run never ends.
    if (report.seed)
        (void)std::fputs(fmt::format("rdma-dca-stat: strict mode, seed {}\n", *report.seed).c_str(),
                         stderr);
    return session;
}

} // namespace dca
