// SPDX-License-Identifier: GPL-2.0
#include "views/findings.h"

#include "util/json_writer.h"
#include "util/text.h"
#include "util/units.h"

namespace dca {

void print_findings(const Findings &findings)
{
    static constexpr std::array verdict_styles{Style::good, Style::warning, Style::bad,
                                               Style::warning};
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

} // namespace dca
