// SPDX-License-Identifier: GPL-2.0
// The input stands for both the rules and the histories.
#include "inject/report.h"
#include "tool_checks.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    using namespace dca;
    using namespace dca::inject;

    fuzz::accepts([&] {
        LineReader rules("rules", fuzz::as_text(data, size));
        LineReader histories("processes", fuzz::as_text(data, size));
        const RunReport report{.command = {"app"},
                               .processes = parse_histories(histories).processes,
                               .rules = parse_rules(rules).rules};
        fuzz::check_text(report_text(report));
        fuzz::check_text(report_junit(report));
        fuzz::check_json(report_json(report));
    });
    return 0;
}
