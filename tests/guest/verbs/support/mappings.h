// SPDX-License-Identifier: GPL-2.0
// Where the provider has mapped its rings.
#pragma once

#include <cstdint>
#include <fstream>
#include <map>
#include <sstream>
#include <string>

namespace dca::test {

// The length of each shared, writable mapping, by its address.
inline std::map<uintptr_t, size_t> shared_mappings()
{
    std::map<uintptr_t, size_t> mappings;
    std::ifstream maps("/proc/self/maps");
    for (std::string line; std::getline(maps, line);) {
        uintptr_t start = 0;
        uintptr_t end = 0;
        char dash = 0;
        std::string permissions;
        std::istringstream(line) >> std::hex >> start >> dash >> end >> permissions;
        if (permissions == "rw-s") {
            mappings[start] = end - start;
        }
    }
    return mappings;
}

} // namespace dca::test
