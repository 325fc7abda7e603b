// SPDX-License-Identifier: GPL-2.0
#include "doctor/finding.h"

#include "sources/saved_json.h"
#include "util/error.h"
#include "util/text.h"
#include "util/units.h"

#include <algorithm>
#include <array>

namespace dca {
namespace {

constexpr std::array<std::string_view, 3> verdict_names{"ok", "unchecked", "fault"};
constexpr std::array verdict_styles{Style::good, Style::warning, Style::bad};

} // namespace

size_t count_faults(const Findings &findings)
{
    return static_cast<size_t>(
        std::count_if(findings.begin(), findings.end(),
                      [](const Finding &finding) { return finding.verdict == Verdict::fault; }));
}

void print_findings(const Findings &findings)
{
    for (const Finding &finding : findings) {
        const auto verdict = static_cast<size_t>(finding.verdict);
        print("{} {:<13} {}\n",
              styled(fmt::format("{:<9}", verdict_names.at(verdict)), verdict_styles.at(verdict)),
              printable(finding.check),
              printable(finding.device.empty() ? finding.message
                                               : finding.device + ": " + finding.message));
        if (!finding.mend.empty())
            print("{:24}{}\n", "", printable(finding.mend));
    }
    const size_t faults = count_faults(findings);
    print("\n{} found.\n", faults == 0 ? "No fault" : plural(faults, "fault"));
}

std::string save_findings(const Findings &findings)
{
    return to_json([&](JsonWriter &json) {
        json.field("faults", count_faults(findings));
        json.objects("checks", findings, [&](const Finding &finding) {
            json.field("check", finding.check);
            json.field("device", finding.device);
            json.field("verdict", verdict_names.at(static_cast<size_t>(finding.verdict)));
            json.field("message", finding.message);
            json.field("mend", finding.mend);
        });
    });
}

Findings load_findings(std::string_view json, const std::string &name)
{
    Findings findings;
    for (const SavedJson &saved : SavedJson(json, name).at("checks").items()) {
        const auto *verdict =
            std::find(verdict_names.begin(), verdict_names.end(), saved.text("verdict"));
        if (verdict == verdict_names.end())
            throw Error(fmt::format("{}: '{:.40}' is not a verdict", name, saved.text("verdict")));
        findings.push_back({saved.text("check"), saved.text("device"),
                            static_cast<Verdict>(verdict - verdict_names.begin()),
                            saved.text("message"), saved.text("mend")});
    }
    return findings;
}

} // namespace dca
