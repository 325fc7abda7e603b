// SPDX-License-Identifier: GPL-2.0
// What is known of programs beside their QPs' contexts. A bundle of release 1.0.0 has none of it.
#pragma once

#include "model/connection.h"
#include "model/note.h"
#include "sources/source.h"

namespace dca {

/// Those that `keep` takes, with their sites symbolised.
Notes read_notes(const Source &source, const std::function<bool(const Note &)> &keep);
Connections read_connections(const Source &source, const std::vector<Device> &devices);
std::vector<CmId> read_cm_ids(const Source &source, const std::vector<Device> &devices);

/// Connection requests that nobody answers, and threads that are blocked in a destroy verb.
std::vector<Remark> read_other_waits(const Source &source, const std::vector<Device> &devices,
                                     std::chrono::nanoseconds patience);

} // namespace dca
