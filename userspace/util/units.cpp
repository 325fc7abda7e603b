// SPDX-License-Identifier: GPL-2.0
#include "util/units.h"

#include "util/error.h"
#include "util/text.h"

#include <fmt/core.h>

#include <array>
#include <charconv>
#include <cmath>
#include <span>

namespace dca {
namespace {

struct Unit {
    std::string_view name;
    double scale;
};

/// Keeps every accepted quantity, and the sum of two, within int64_t.
constexpr double largest_quantity = 0x1p61;

/// Removes a finite number from the start of `text`.
std::optional<double> take_real(std::string_view &text)
{
    double value = 0;
    const auto result = std::from_chars(text.data(), text.data() + text.size(), value);
    if (result.ec != std::errc() || !std::isfinite(value))
        return std::nullopt;
    text.remove_prefix(static_cast<size_t>(result.ptr - text.data()));
    return value;
}

std::optional<double> to_quantity(std::string_view text, std::span<const Unit> units)
{
    const std::optional<double> value = take_real(text);
    if (!value || *value < 0)
        return std::nullopt;
    for (const Unit &unit : units) {
        if (equal_ignoring_case(trim(text), unit.name) && *value * unit.scale < largest_quantity)
            return *value * unit.scale;
    }
    return std::nullopt;
}

/// `units` ascend, and the first has no fractions.
std::string format_scaled(double value, std::span<const Unit> units)
{
    size_t index = 0;
    while (index + 1 < units.size() && std::abs(value) >= units[index + 1].scale)
        index++;
    return fmt::format("{:.{}f}{}", value / units[index].scale, index == 0 ? 0 : 1,
                       units[index].name);
}

} // namespace

uint64_t parse_count(std::string_view text, uint64_t min, uint64_t max)
{
    const std::optional<uint64_t> value = to_number(text);
    if (!value || *value < min || *value > max)
        throw UsageError(fmt::format("'{}' is not a whole number from {} to {}", text, min, max));
    return *value;
}

uint32_t parse_qpn(std::string_view text)
{
    return static_cast<uint32_t>(parse_count(text, 0, max_qpn));
}

double parse_real(std::string_view text)
{
    std::string_view rest = text;
    const std::optional<double> value = take_real(rest);
    if (!value || !rest.empty())
        throw UsageError(fmt::format("'{}' is not a number", text));
    return *value;
}

uint64_t parse_size(std::string_view text)
{
    static constexpr std::array<Unit, 11> units{{{"", 1},
                                                 {"B", 1},
                                                 {"k", 0x1p10},
                                                 {"kB", 0x1p10},
                                                 {"KiB", 0x1p10},
                                                 {"M", 0x1p20},
                                                 {"MB", 0x1p20},
                                                 {"MiB", 0x1p20},
                                                 {"G", 0x1p30},
                                                 {"GB", 0x1p30},
                                                 {"GiB", 0x1p30}}};

    if (const std::optional<uint64_t> bytes = to_number(text))
        return *bytes;
    const std::optional<double> bytes = to_quantity(text, units);
    if (!bytes || *bytes != std::floor(*bytes))
        throw UsageError(fmt::format("'{}' is not a size such as 4096, 64k or 1M", text));
    return static_cast<uint64_t>(*bytes);
}

std::chrono::nanoseconds parse_duration(std::string_view text)
{
    static constexpr std::array<Unit, 8> units{{{"", 1e9},
                                                {"ns", 1},
                                                {"us", 1e3},
                                                {"ms", 1e6},
                                                {"s", 1e9},
                                                {"m", 60e9},
                                                {"min", 60e9},
                                                {"h", 3600e9}}};

    const std::optional<double> nanoseconds = to_quantity(text, units);
    if (!nanoseconds)
        throw UsageError(fmt::format("'{}' is not a time such as 250ms, 5s or 2m", text));
    return std::chrono::nanoseconds(std::llround(*nanoseconds));
}

uint64_t parse_bit_rate(std::string_view text)
{
    static constexpr std::array<Unit, 4> units{
        {{"bit", 1}, {"kbit", 1e3}, {"mbit", 1e6}, {"gbit", 1e9}}};

    const std::optional<double> bits = text == "0" ? 0 : to_quantity(text, units);
    if (!bits)
        throw UsageError(fmt::format("'{}' is not a rate such as 500kbit, 20mbit or 1gbit", text));
    return static_cast<uint64_t>(std::ceil(*bits));
}

std::string format_size(double bytes)
{
    static constexpr std::array<Unit, 5> units{
        {{" B", 1}, {" kB", 0x1p10}, {" MB", 0x1p20}, {" GB", 0x1p30}, {" TB", 0x1p40}}};
    return format_scaled(bytes, units);
}

std::string format_duration(std::chrono::nanoseconds duration)
{
    static constexpr std::array<Unit, 4> units{
        {{" ns", 1}, {" us", 1e3}, {" ms", 1e6}, {" s", 1e9}}};
    return format_scaled(static_cast<double>(duration.count()), units);
}

std::string format_bit_rate(double bits)
{
    static constexpr std::array<Unit, 4> units{
        {{" bit/s", 1}, {" kbit/s", 1e3}, {" Mbit/s", 1e6}, {" Gbit/s", 1e9}}};
    return format_scaled(bits, units);
}

std::string format_count(double count)
{
    static constexpr std::array<Unit, 4> units{{{"", 1}, {"k", 1e3}, {"M", 1e6}, {"G", 1e9}}};
    return format_scaled(count, units);
}

std::string plural(uint64_t count, std::string_view noun)
{
    if (count == 1)
        return fmt::format("1 {}", noun);
    return fmt::format("{} {}{}", count, noun, noun.ends_with('s') ? "es" : "s");
}

} // namespace dca
