// SPDX-License-Identifier: GPL-2.0
#include "util/json_writer.h"

#include <nlohmann/json.hpp>

#include <algorithm>
#include <cmath>

namespace dca {
namespace {

constexpr size_t flush_threshold = size_t{64} * 1024;

bool needs_no_escape(char c)
{
    return c >= ' ' && c <= '~' && c != '"' && c != '\\';
}

} // namespace

JsonWriter &JsonWriter::key(std::string_view name)
{
    value(name);
    buffer_ += ':';
    needs_comma_ = false;
    return *this;
}

void JsonWriter::value(std::string_view text)
{
    if (std::all_of(text.begin(), text.end(), needs_no_escape)) {
        literal("\"");
        buffer_ += text;
        buffer_ += '"';
    } else {
        literal(nlohmann::json(text).dump(-1, ' ', true, nlohmann::json::error_handler_t::replace));
    }
}

void JsonWriter::value(double number)
{
    if (std::isfinite(number))
        literal(fmt::format("{}", number));
    else
        null();
}

void JsonWriter::open(char bracket)
{
    literal({&bracket, 1});
    needs_comma_ = false;
    depth_++;
}

void JsonWriter::close(char bracket)
{
    buffer_ += bracket;
    needs_comma_ = --depth_ > 0;
    if (depth_ == 0)
        buffer_ += '\n';
    if (depth_ == 0 || buffer_.size() >= flush_threshold) {
        sink_(buffer_);
        buffer_.clear();
    }
}

void JsonWriter::literal(std::string_view text)
{
    if (needs_comma_)
        buffer_ += ',';
    buffer_ += text;
    needs_comma_ = true;
}

std::string to_json(const std::function<void(JsonWriter &)> &members)
{
    std::string text;
    JsonWriter json([&](std::string_view part) { text += part; });
    json.object([&] { members(json); });
    return text;
}

} // namespace dca
