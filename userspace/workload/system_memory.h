// SPDX-License-Identifier: GPL-2.0
// The whole system's memory, from the kernel's own figures. No driver's counters enter into it.
#pragma once

#include <cstdint>
#include <istream>

namespace dca::workload {

struct SystemMemory {
    /// All that is neither free nor page cache. Pages on the per-CPU lists are free, though MemFree
    /// leaves them out, and they swing by many megabytes.
    int64_t used = 0;
    int64_t available = 0;
};

/// Throws std::runtime_error if a figure is missing.
SystemMemory parse_system_memory(std::istream &meminfo, std::istream &zoneinfo, int64_t page_size);
SystemMemory read_system_memory();

} // namespace dca::workload
