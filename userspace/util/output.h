// SPDX-License-Identifier: GPL-2.0
// Standard output and standard error.
#pragma once

#include <fmt/core.h>

#include <exception>
#include <string>
#include <string_view>

namespace dca {

/// The reader of standard output went away. That is no error: the tool just ends.
class OutputClosed : public std::exception {};

/// Buffered. Both throw OutputClosed on a closed pipe and SystemError on any other failure.
void write_out(std::string_view text);
void flush_out();

template <typename... Args>
void print(fmt::format_string<Args...> format, Args &&...args)
{
    write_out(fmt::format(format, std::forward<Args>(args)...));
}

/// One line on standard error, under the tool's name, then the mend if there is one.
void warn(std::string_view message, std::string_view mend = {});

/// Whether the environment allows colour: NO_COLOR is unset or empty, and TERM is not dumb.
bool colour_allowed();

enum class Style { bold, good, warning, bad };

/// `text` in `style` if standard output is a terminal and colour is allowed, else unchanged.
std::string styled(std::string_view text, Style style);

} // namespace dca
