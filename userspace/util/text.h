// SPDX-License-Identifier: GPL-2.0
// Small operations on text that came from outside.
#pragma once

#include <charconv>
#include <cstdint>
#include <limits>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace dca {

constexpr bool is_blank(char c)
{
    return c == ' ' || (c >= '\t' && c <= '\r');
}

constexpr bool is_digit(char c)
{
    return c >= '0' && c <= '9';
}

constexpr std::string_view trim(std::string_view text)
{
    while (!text.empty() && is_blank(text.front()))
        text.remove_prefix(1);
    while (!text.empty() && is_blank(text.back()))
        text.remove_suffix(1);
    return text;
}

/// Removes the first blank-separated word from `text` and returns it; empty at the end.
constexpr std::string_view take_word(std::string_view &text)
{
    size_t start = 0;
    while (start < text.size() && is_blank(text[start]))
        start++;
    size_t end = start;
    while (end < text.size() && !is_blank(text[end]))
        end++;

    const std::string_view word = text.substr(start, end - start);
    text.remove_prefix(end);
    return word;
}

/// The parts between `separator`s, empty ones included.
std::vector<std::string_view> split(std::string_view text, char separator);

std::string join(const std::vector<std::string> &parts, std::string_view separator);
std::string lower(std::string_view text);
std::string upper(std::string_view text);
bool equal_ignoring_case(std::string_view a, std::string_view b);

inline std::optional<std::string_view> unless_empty(std::string_view text)
{
    return text.empty() ? std::nullopt : std::optional(text);
}

/// The whole of `text` as a decimal or 0x number.
inline std::optional<uint64_t> to_number(std::string_view text)
{
    // A trace line has a dozen numbers, nearly all too short to need from_chars's overflow checks.
    uint64_t value = 0;
    size_t digits = 0;
    while (digits < text.size() && is_digit(text[digits]))
        value = value * 10 + static_cast<uint64_t>(text[digits++] - '0');
    if (digits == text.size() && digits != 0 && digits <= std::numeric_limits<uint64_t>::digits10)
        return value;

    const bool hex = text.starts_with("0x") || text.starts_with("0X");
    const char *end = text.data() + text.size();
    const auto result = hex ? std::from_chars(text.data() + 2, end, value, 16)
                            : std::from_chars(text.data(), end, value, 10);
    if (result.ec != std::errc() || result.ptr != end)
        return std::nullopt;
    return value;
}

/// Undoes the kernel's \ooo.
std::string unescape_octal(std::string_view text);

/// Valid UTF-8 that cannot steer a terminal: control characters and stray bytes become \xNN.
std::string printable(std::string_view text);
void append_printable(std::string &line, std::string_view text);

/// Printable `text` in lines of at most `cells`, broken between words where it can be. Those
/// after the first are indented.
std::vector<std::string> wrap(std::string_view text, size_t cells);

/// Terminal cells that printable `text` takes.
size_t display_width(std::string_view text);

/// The longest start of printable `text` that takes at most `cells`.
std::string_view clip(std::string_view text, size_t cells);

} // namespace dca
