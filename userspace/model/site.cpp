// SPDX-License-Identifier: GPL-2.0
#include "model/site.h"

#include "util/text.h"

#include <fmt/core.h>

#include <algorithm>

namespace dca {
namespace {

std::string_view last_part(std::string_view path)
{
    return path.substr(path.rfind('/') + 1);
}

/// Without optimisation, the inline functions of rdma-core's headers are real ones in the program.
bool is_plumbing(const CallFrame &frame)
{
    const std::string_view object = last_part(frame.object);
    if (object.starts_with("libibverbs") || object.starts_with("librdmacm") ||
        object.starts_with("librxe") || object.starts_with("libc.so") ||
        object.starts_with("libasan"))
        return true;
    if (frame.file.empty())
        return frame.function.starts_with("ibv_") || frame.function == "_start";
    return frame.file.ends_with("/infiniband/verbs.h") || frame.file.ends_with("/rdma_verbs.h") ||
           frame.file.ends_with("/bits/poll2.h");
}

} // namespace

std::string CallFrame::describe() const
{
    const std::string place = file.empty() ? fmt::format("{}+{:#x}", last_part(object), offset)
                                           : fmt::format("{}:{}", last_part(file), line);
    return printable(function.empty() ? place : fmt::format("{} ({})", function, place));
}

std::span<const CallFrame> own_frames(const Site &site)
{
    const auto first = std::ranges::find_if_not(site, is_plumbing);
    if (first == site.end())
        return site;
    return {first, std::find_if(first, site.end(), is_plumbing)};
}

std::string describe_site(const Site &site)
{
    constexpr size_t shown = 3;
    std::vector<std::string> parts;
    for (const CallFrame &frame : own_frames(site)) {
        if (parts.size() < shown)
            parts.push_back(frame.describe());
    }
    return join(parts, ", from ");
}

} // namespace dca
