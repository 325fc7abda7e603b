// SPDX-License-Identifier: GPL-2.0
// Facts about this machine's processes. Each is empty if the process has gone, or is hidden.
#pragma once

#include "model/model.h"

namespace dca {

std::optional<std::string> process_command(Pid pid);

/// The number that follows "`field`:" in /proc/<pid>/status.
Figure process_status(Pid pid, std::string_view field);

/// The soft limit in the row of /proc/<pid>/limits that starts with `row`; all ones for none.
Figure process_limit(Pid pid, std::string_view row);

/// Its children, and theirs.
std::vector<Pid> process_descendants(Pid pid);

/// The kernel function in which each of its threads sleeps; empty for one that is running.
std::vector<std::string> process_wait_channels(Pid pid);

/// Up to 256 of its threads that sleep in a kernel function with `part` in its name.
std::vector<Pid> process_threads_waiting_in(Pid pid, std::string_view part);

Figure process_descriptors(Pid pid);
Figure process_mappings(Pid pid);

/// Whether CAP_IPC_LOCK frees it from the memlock limit.
bool process_locks_freely(Pid pid);

/// Where a file system of `type` is mounted; empty if nowhere.
std::string find_mount(std::string_view type);
/// Sorted, so that each comes after those that it lies in.
std::vector<std::string> mount_points();

bool module_loaded(std::string_view name);

} // namespace dca
