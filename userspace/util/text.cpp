// SPDX-License-Identifier: GPL-2.0
#include "util/text.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <clocale>
#include <cwchar>

namespace dca {
namespace {

constexpr char to_lower(char c)
{
    return c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c;
}

bool is_plain_ascii(std::string_view text)
{
    return std::all_of(text.begin(), text.end(), [](char c) { return c >= ' ' && c <= '~'; });
}

/// Makes the C library decode UTF-8 on this thread, whatever the user's locale is.
class Utf8Scope {
public:
    Utf8Scope() : previous_(uselocale(utf8())) {}
    ~Utf8Scope() { uselocale(previous_); }
    Utf8Scope(const Utf8Scope &) = delete;
    Utf8Scope &operator=(const Utf8Scope &) = delete;

private:
    static locale_t utf8()
    {
        static auto *const locale = newlocale(LC_CTYPE_MASK, "C.UTF-8", nullptr);
        return locale;
    }

    locale_t previous_;
};

struct Glyph {
    size_t bytes = 1;
    size_t cells = 1;
    bool printable = false;
};

/// Needs a Utf8Scope.
Glyph first_glyph(std::string_view text)
{
    std::mbstate_t state{};
    wchar_t code = 0;
    const size_t bytes = std::mbrtowc(&code, text.data(), text.size(), &state);
    if (bytes == 0 || bytes > text.size())
        return {};

    const int cells = wcwidth(code);
    const bool reorders = (code >= 0x202a && code <= 0x202e) || (code >= 0x2066 && code <= 0x2069);
    if (cells < 0 || reorders)
        return {};
    return {bytes, static_cast<size_t>(cells), true};
}

} // namespace

std::vector<std::string_view> split(std::string_view text, char separator)
{
    std::vector<std::string_view> parts;
    for (size_t end = 0; (end = text.find(separator)) != std::string_view::npos;) {
        parts.push_back(text.substr(0, end));
        text.remove_prefix(end + 1);
    }
    parts.push_back(text);
    return parts;
}

std::string join(const std::vector<std::string> &parts, std::string_view separator)
{
    return fmt::to_string(fmt::join(parts, separator));
}

std::string lower(std::string_view text)
{
    std::string result(text);
    std::transform(result.begin(), result.end(), result.begin(), to_lower);
    return result;
}

std::string upper(std::string_view text)
{
    std::string result(text);
    std::transform(result.begin(), result.end(), result.begin(), [](char c) {
        return c >= 'a' && c <= 'z' ? static_cast<char>(c - 'a' + 'A') : c;
    });
    return result;
}

bool equal_ignoring_case(std::string_view a, std::string_view b)
{
    return std::equal(a.begin(), a.end(), b.begin(), b.end(),
                      [](char x, char y) { return to_lower(x) == to_lower(y); });
}

std::string unescape_octal(std::string_view text)
{
    std::string result;
    while (!text.empty()) {
        const bool escape =
            text.size() >= 4 && text[0] == '\\' &&
            text.substr(1, 3).find_first_not_of("01234567") == std::string_view::npos;
        result +=
            escape ? static_cast<char>((text[1] - '0') * 64 + (text[2] - '0') * 8 + text[3] - '0')
                   : text[0];
        text.remove_prefix(escape ? 4 : 1);
    }
    return result;
}

std::string printable(std::string_view text)
{
    if (is_plain_ascii(text))
        return std::string(text);

    const Utf8Scope utf8;
    std::string result;
    while (!text.empty()) {
        const Glyph glyph = first_glyph(text);
        if (glyph.printable)
            result += text.substr(0, glyph.bytes);
        else
            result += fmt::format("\\x{:02x}", static_cast<unsigned char>(text.front()));
        text.remove_prefix(glyph.bytes);
    }
    return result;
}

void append_printable(std::string &line, std::string_view text)
{
    if (is_plain_ascii(text))
        line += text;
    else
        line += printable(text);
}

std::vector<std::string> wrap(std::string_view text, size_t cells)
{
    constexpr size_t least = 4; // an indent and a wide character
    cells = std::max(cells, least);
    std::vector<std::string> lines;
    for (std::string_view indent; !text.empty(); indent = "  ") {
        std::string_view line = clip(text, cells - indent.size());
        const size_t blank = text.rfind(' ', line.size());
        if (line.size() < text.size() && blank != std::string_view::npos &&
            !trim(text.substr(0, blank)).empty())
            line = text.substr(0, blank);
        lines.push_back(std::string(indent).append(line));
        text = trim(text.substr(line.size()));
    }
    return lines;
}

size_t display_width(std::string_view text)
{
    if (is_plain_ascii(text))
        return text.size();

    const Utf8Scope utf8;
    size_t cells = 0;
    while (!text.empty()) {
        const Glyph glyph = first_glyph(text);
        cells += glyph.cells;
        text.remove_prefix(glyph.bytes);
    }
    return cells;
}

std::string_view clip(std::string_view text, size_t cells)
{
    const Utf8Scope utf8;
    size_t end = 0;
    while (end < text.size()) {
        const Glyph glyph = first_glyph(text.substr(end));
        if (glyph.cells > cells)
            break;
        cells -= glyph.cells;
        end += glyph.bytes;
    }
    return text.substr(0, end);
}

} // namespace dca
