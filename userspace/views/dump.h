// SPDX-License-Identifier: GPL-2.0
// Dumps, snapshots and diagnoses, as text and as JSON.
#pragma once

#include "model/diagnosis.h"
#include "views/table.h"

#include <array>

namespace dca {

/// Each field's name and text.
std::vector<std::pair<std::string, std::string>> record_fields(const dump::Record &record);

/// A context as a block of fields. Ends with a newline.
std::string format_record(const dump::Record &record);
/// The menu as a table, contexts as blocks, and entries of rings and logs as a line each.
std::string format_reply(const dump::Reply &reply);

/// These write the members of an object.
void write_record(JsonWriter &json, const dump::Record &record);
void write_reply(JsonWriter &json, const dump::Reply &reply);
void write_diagnosis(JsonWriter &json, const Diagnosis &diagnosis);

/// The short name of each kind of object, and the segment that has its context.
inline constexpr std::array<std::pair<std::string_view, std::string_view>, 4> object_kinds_in_dumps{
    {{"qp", "FULL_QPC"}, {"cq", "FULL_CQC"}, {"srq", "FULL_SRQC"}, {"mr", "MKEY"}}};

/// "qp", "cq", "srq" or "mr"
std::string object_kind(const dump::Record &snapshot);
/// A row for each of `snapshots`, in their order.
Table snapshot_table(const std::vector<dump::Record> &snapshots);

} // namespace dca
