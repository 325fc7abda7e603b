// SPDX-License-Identifier: GPL-2.0
#include "util/json_writer.h"

#include <nlohmann/json.hpp>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <utility>

namespace dca {
namespace {

constexpr size_t flush_threshold = size_t{64} * 1024;

constexpr size_t max_number_size = 32;

constexpr auto is_plain = [] {
    std::array<bool, 256> plain{};
    for (size_t c = 0; c < plain.size(); c++)
        plain[c] = is_plain_in_json(static_cast<char>(c));
    return plain;
}();

} // namespace

void JsonWriter::grow(size_t more)
{
    buffer_.resize(2 * (size_ + more));
}

inline void JsonWriter::character(char c)
{
    char *end = begin_value(1);
    *end++ = c;
    end_value(end);
}

void JsonWriter::literal(std::string_view text)
{
    end_value(std::copy(text.begin(), text.end(), begin_value(text.size())));
}

void JsonWriter::integer(int64_t number)
{
    char *start = begin_value(max_number_size);
    end_value(std::to_chars(start, start + max_number_size, number).ptr);
}

void JsonWriter::integer(uint64_t number)
{
    char *start = begin_value(max_number_size);
    end_value(std::to_chars(start, start + max_number_size, number).ptr);
}

void JsonWriter::value(std::string_view text)
{
    char *end = begin_value(text.size() + 2);
    *end++ = '"';
    for (const char c : text) {
        if (!is_plain[static_cast<unsigned char>(c)])
            return literal(
                nlohmann::json(text).dump(-1, ' ', true, nlohmann::json::error_handler_t::replace));
        *end++ = c;
    }
    *end++ = '"';
    end_value(end);
}

void JsonWriter::value(double number)
{
    if (!std::isfinite(number))
        return null();
    char *start = begin_value(max_number_size);
    end_value(std::to_chars(start, start + max_number_size, number).ptr);
}

void JsonWriter::open(char bracket)
{
    character(bracket);
    needs_comma_ = false;
    depth_++;
}

void JsonWriter::close(char bracket)
{
    needs_comma_ = false;
    character(bracket);
    if (--depth_ == 0) {
        buffer_[size_++] = '\n';
        needs_comma_ = false;
    }
    if (depth_ == 0 || size_ >= flush_threshold)
        sink_({buffer_.data(), std::exchange(size_, 0)});
}

std::string to_json(const std::function<void(JsonWriter &)> &members)
{
    std::string text;
    JsonWriter json([&](std::string_view part) { text += part; });
    json.object([&] { members(json); });
    return text;
}

} // namespace dca
