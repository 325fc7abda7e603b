// SPDX-License-Identifier: GPL-2.0
// A dump, through the decoder to every view of it, and to why and stuck.
#include "views/dump.h"

#include "tool_checks.h"

#include "sources/dump_reader.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    using namespace dca;
    const dump::Dump decoded = dump::decode(fuzz::as_text(data, size));
    for (const dump::Problem &problem : decoded.problems) {
        fuzz::check_text(problem.text);
        if (problem.offset > size)
            std::abort();
    }

    std::vector<dump::Record> records;
    for (const dump::Reply &reply : decoded.replies) {
        fuzz::check_text(format_reply(reply));
        fuzz::check_json(to_json([&](JsonWriter &json) { write_reply(json, reply); }));
        records.insert(records.end(), reply.records.begin(), reply.records.end());
    }
    fuzz::check_json(
        to_json([&](JsonWriter &json) { snapshot_table(records).write(json, "rows"); }));

    const Evidence evidence{records, records, records};
    for (const auto &diagnoses : {explain_failures(evidence), find_waits(evidence, {})}) {
        for (const Diagnosis &diagnosis : diagnoses) {
            fuzz::check_text(join(diagnosis.lines(), "\n"));
            fuzz::check_json(to_json([&](JsonWriter &json) { write_diagnosis(json, diagnosis); }));
        }
    }
    return 0;
}
