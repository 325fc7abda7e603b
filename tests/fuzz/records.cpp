// SPDX-License-Identifier: GPL-2.0
// The input stands for the rules, the histories, the notes, the connections and a cluster.
#include "sources/cluster_record.h"
#include "sources/injector_records.h"
#include "sources/note_records.h"
#include "tool_checks.h"
#include "views/run_report.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    using namespace dca;

    RunReport report{.command = {"app"}, .fail_on = {finding_kinds.begin(), finding_kinds.end()}};
    LineReader rules("rules", fuzz::as_text(data, size));
    LineReader histories("processes", fuzz::as_text(data, size));
    fuzz::accepts([&] { report.processes = parse_histories(histories).processes; });
    fuzz::accepts([&] { report.rules = parse_rules(rules).rules; });
    LineReader notes("notes", fuzz::as_text(data, size));
    LineReader connections("connections", fuzz::as_text(data, size));
    fuzz::accepts([&] { report.notes = parse_notes(notes); });
    fuzz::accepts([&] {
        for (const Connection &end : parse_connections(connections).ends)
            report.waits.push_back(end.ending().value_or(Remark()).text());
    });
    fuzz::accepts([&] { parse_cluster("cluster", fuzz::as_text(data, size)); });
    fuzz::check_text(report_text(report));
    fuzz::check_text(report_junit(report));
    fuzz::check_json(report_json(report));
    return 0;
}
