// SPDX-License-Identifier: GPL-2.0
#include "model/history.h"

#include "util/text.h"
#include "util/units.h"

#include <fmt/core.h>

#include <numeric>

namespace dca {

uint64_t ProcessHistory::leaks() const
{
    return std::accumulate(leaked.begin(), leaked.end(), uint64_t{0});
}

std::string describe_process(std::string_view command, uint64_t pid)
{
    return pid == kernel_pid ? "the kernel" : fmt::format("{} (pid {})", printable(command), pid);
}

std::string describe_leaks(const ProcessHistory &history)
{
    std::vector<std::string> parts;
    for (size_t i = 0; i < object_kinds.size(); i++) {
        if (history.leaked.at(i) != 0)
            parts.push_back(plural(history.leaked.at(i), upper(object_kinds.at(i))));
    }
    return join(parts, ", ");
}

} // namespace dca
