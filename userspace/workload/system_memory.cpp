// SPDX-License-Identifier: GPL-2.0
#include "workload/system_memory.h"

#include <unistd.h>

#include <cstdlib>
#include <fstream>
#include <map>
#include <stdexcept>
#include <string>

namespace dca::workload {
namespace {

// Sums the lines of the form "name: number", by name.
class Figures {
public:
    Figures(std::istream &text, const char *file) : file_(file)
    {
        for (std::string line; std::getline(text >> std::ws, line);) {
            const size_t colon = line.find(':');
            if (colon != std::string::npos)
                sums_[line.substr(0, colon)] += std::strtoll(&line[colon + 1], nullptr, 10);
        }
    }

    int64_t operator[](const std::string &name) const
    {
        const auto found = sums_.find(name);
        if (found == sums_.end()) {
            throw std::runtime_error("cannot measure memory: " + file_ + " has no figure named " +
                                     name);
        }
        return found->second;
    }

private:
    std::string file_;
    std::map<std::string, int64_t> sums_;
};

} // namespace

SystemMemory parse_system_memory(std::istream &meminfo, std::istream &zoneinfo, int64_t page_size)
{
    constexpr int64_t kilobyte = 1024;
    const Figures memory(meminfo, "/proc/meminfo");
    const int64_t per_cpu = Figures(zoneinfo, "/proc/zoneinfo")["count"] * page_size;
    const int64_t unused = memory["MemFree"] + memory["Active(file)"] + memory["Inactive(file)"];
    return {.used = (memory["MemTotal"] - unused) * kilobyte - per_cpu,
            .available = memory["MemAvailable"] * kilobyte + per_cpu};
}

SystemMemory read_system_memory()
{
    std::ifstream meminfo("/proc/meminfo");
    std::ifstream zoneinfo("/proc/zoneinfo");
    return parse_system_memory(meminfo, zoneinfo, sysconf(_SC_PAGESIZE));
}

} // namespace dca::workload
