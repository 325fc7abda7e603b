// SPDX-License-Identifier: GPL-2.0
#include "model/remark.h"

#include "model/history.h"
#include "util/text.h"

#include <fmt/core.h>

namespace dca {

std::string Remark::text() const
{
    std::string all = printable(device);
    if (!object.empty())
        all += ' ' + object;
    if (pid)
        all += ", " + (pid == kernel_pid ? "the kernel" : describe_process(command, *pid));
    all += ": " + summary + (details.empty() ? "" : ":");
    for (const std::string &detail : details)
        all += "\n  " + detail;
    return all;
}

} // namespace dca
