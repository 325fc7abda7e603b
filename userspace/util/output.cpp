// SPDX-License-Identifier: GPL-2.0
#include "util/output.h"

#include "util/error.h"
#include "util/text.h"

#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstdio>
#include <cstdlib>

namespace dca {
namespace {

[[noreturn]] void throw_write_failure()
{
    if (errno == EPIPE)
        throw OutputClosed();
    throw SystemError(errno, "cannot write to standard output");
}

std::string_view environment(const char *name)
{
    const char *value = secure_getenv(name);
    return value != nullptr ? value : "";
}

} // namespace

void write_out(std::string_view text)
{
    if (!text.empty() && std::fwrite(text.data(), 1, text.size(), stdout) != text.size())
        throw_write_failure();
}

void flush_out()
{
    if (std::fflush(stdout) != 0)
        throw_write_failure();
}

void warn(std::string_view message, std::string_view mend)
{
    std::string text = fmt::format("rdma-dca-stat: {}\n", printable(message));
    if (!mend.empty())
        text += fmt::format("  {}\n", printable(mend));
    // There is nowhere left to report a failure of either call.
    (void)std::fflush(stdout);
    (void)std::fputs(text.c_str(), stderr);
}

bool colour_allowed()
{
    return environment("NO_COLOR").empty() && environment("TERM") != "dumb";
}

std::string styled(std::string_view text, Style style)
{
    static constexpr std::array codes{"1", "32", "33", "1;31"};
    static const bool enabled = isatty(STDOUT_FILENO) != 0 && colour_allowed();

    if (!enabled)
        return std::string(text);
    return fmt::format("\033[{}m{}\033[0m", codes.at(static_cast<size_t>(style)), text);
}

} // namespace dca
