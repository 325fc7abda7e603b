// SPDX-License-Identifier: GPL-2.0
// Asking rdma-dca-stat about a test's objects.
#pragma once

#include <sstream>

#include "support/fixture.h"

namespace dca::test {

using Words = std::vector<std::string>;

inline std::string tool(const std::string &device, Words arguments)
{
    arguments.insert(arguments.begin(), {"rdma-dca-stat", "--device", device});
    return run(arguments);
}

// Whether `text` has all the parts, in this order.
inline testing::AssertionResult says(const std::string &text, const Words &parts)
{
    size_t at = 0;
    for (const std::string &part : parts) {
        at = text.find(part, at);
        if (at == std::string::npos) {
            return testing::AssertionFailure() << "no \"" << part << "\" in its place in:\n"
                                               << text;
        }
        at += part.size();
    }
    return testing::AssertionSuccess() << text;
}

inline size_t occurrences(const std::string &text, const std::string &part)
{
    size_t count = 0;
    for (size_t at = 0; (at = text.find(part, at)) != std::string::npos; at += part.size()) {
        ++count;
    }
    return count;
}

inline std::string number(const Endpoint &end)
{
    return std::to_string(end.qpn());
}

inline std::string hex(uint64_t value)
{
    return (std::ostringstream() << "0x" << std::hex << value).str();
}

} // namespace dca::test
