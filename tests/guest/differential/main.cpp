// SPDX-License-Identifier: GPL-2.0
// Runs random verbs programs on stock rxe and on another device, and compares all that they see.
#include <fmt/core.h>
#include <getopt.h>

#include <algorithm>
#include <map>

#include "referee.h"

namespace differential {
namespace {

constexpr const char *kUsage = R"(Usage: differential [OPTION...] RXE-DEVICE DEVICE
       differential --names

  --first SEED   the first program's seed; those after it count up (default 1)
  --count N      programs to run (default 1)
  --failures N   stop when so many have failed (default 1)
  --every-rule   show how often each rule for a listed difference was needed, and fail if never
  --verbose      show each step, and both outcomes
  --names        print the names of the listed differences
)";

struct Options {
    uint64_t first = 1;
    uint64_t count = 1;
    uint64_t failures = 1;
    bool every_rule = false;
    bool verbose = false;
    bool names = false;
    std::vector<std::string> devices;
};

Options parse(int argc, char **argv)
{
    constexpr std::array<option, 7> kOptions = {{{"first", required_argument, nullptr, 's'},
                                                 {"count", required_argument, nullptr, 'c'},
                                                 {"failures", required_argument, nullptr, 'f'},
                                                 {"every-rule", no_argument, nullptr, 'e'},
                                                 {"verbose", no_argument, nullptr, 'v'},
                                                 {"names", no_argument, nullptr, 'n'}}};
    Options options;

    for (int letter = 0; (letter = getopt_long(argc, argv, "", kOptions.data(), nullptr)) != -1;) {
        if (letter == '?')
            throw std::invalid_argument("unknown option");
        if (optarg != nullptr)
            (letter == 's'   ? options.first
             : letter == 'c' ? options.count
                             : options.failures) = std::stoull(optarg);
        options.every_rule |= letter == 'e';
        options.verbose |= letter == 'v';
        options.names |= letter == 'n';
    }
    options.devices.assign(argv + optind, argv + argc);
    if (options.devices.size() != (options.names ? 0 : 2))
        throw std::invalid_argument("wrong number of devices");
    return options;
}

// For each name, how often each of its rules was needed.
std::map<std::string_view, std::string> by_name(const std::vector<RuleUse> &uses)
{
    std::map<std::string_view, std::string> counts;
    for (const RuleUse &use : uses)
        counts[use.rule->name] += fmt::format(" {}", use.count);
    return counts;
}

bool run(const Options &options)
{
    Referee referee(options.devices[0], options.devices[1], options.verbose);
    uint64_t programs = 0;
    uint64_t failures = 0;
    uint64_t listed = 0;

    while (programs < options.count && failures < options.failures)
        failures += referee.run(options.first + programs++) ? 0 : 1;

    for (const RuleUse &use : referee.rules())
        listed += use.count;
    for (const auto &[name, counts] : by_name(referee.rules()))
        if (options.every_rule)
            fmt::print("{}:{}\n", name, counts);

    const Totals &totals = referee.totals();
    fmt::print("{} programs, {} steps, {} good and {} failed completions, {} events: "
               "{} listed differences, {} unlisted\n",
               programs, totals.steps, totals.successes, totals.errors, totals.events, listed,
               failures);
    if (failures > 0)
        fmt::print("To replay one: tests/vm/guest -- tests/guest/differential/replay SEED\n");
    if (options.every_rule && std::ranges::count(referee.rules(), 0, &RuleUse::count) > 0) {
        fmt::print("A rule with the count 0 is out of date, or no program reaches it.\n");
        return false;
    }
    return failures == 0;
}

} // namespace
} // namespace differential

int main(int argc, char **argv)
{
    using namespace differential;

    setvbuf(stdout, nullptr, _IOLBF, 0);
    try {
        const Options options = parse(argc, argv);
        if (!options.names)
            return run(options) ? 0 : 1;
        for (const auto &[name, count] : by_name(all_rules()))
            std::printf("%.*s\n", static_cast<int>(name.size()), name.data());
        return 0;
    } catch (const std::invalid_argument &) {
        std::fputs(kUsage, stderr);
    } catch (const std::exception &error) {
        std::fprintf(stderr, "differential: %s\n", error.what());
    }
    return 2;
}
