// SPDX-License-Identifier: GPL-2.0
#include "model/dump.h"

#include "util/text.h"

#include <arpa/inet.h>
#include <fmt/core.h>

#include <array>
#include <climits>
#include <cstring>
#include <ctime>

namespace dca::dump {
namespace {

std::string word_for(const Origin &origin, uint32_t set, uint64_t value)
{
    const auto words = origin.words.find(set);
    if (words == origin.words.end())
        return "";
    const auto word = words->second.find(value);
    return word != words->second.end() ? word->second : "";
}

std::string flags_for(const Origin &origin, uint32_t set, uint64_t value)
{
    std::vector<std::string> names;
    for (uint64_t bit = 1; bit != 0 && bit <= value; bit <<= 1U) {
        if ((value & bit) == 0)
            continue;
        const std::string name = word_for(origin, set, bit);
        names.push_back(name.empty() ? fmt::format("{:#x}", bit) : name);
    }
    return names.empty() ? "none" : join(names, "|");
}

std::string address_of(std::string_view gid)
{
    constexpr size_t ipv4_offset = 12;
    in6_addr address{};
    std::memcpy(&address, gid.data(), sizeof(address));

    std::array<char, INET6_ADDRSTRLEN> text{};
    if (IN6_IS_ADDR_V4MAPPED(&address))
        inet_ntop(AF_INET, &address.s6_addr[ipv4_offset], text.data(), text.size());
    else
        inet_ntop(AF_INET6, &address, text.data(), text.size());
    return text.data();
}

std::vector<Value> values_of(const Type &type, const std::vector<Field> &fields,
                             std::string_view bytes)
{
    std::vector<Value> values;
    values.reserve(fields.size());
    for (const Field &field : fields)
        values.emplace_back(*type.origin, field, bytes);
    return values;
}

const Field *find_field(const Type &type, std::string_view name)
{
    const auto position = type.positions.find(name);
    return position != type.positions.end() ? &type.fields[position->second] : nullptr;
}

} // namespace

std::string format_time(uint64_t unix_ns)
{
    constexpr uint64_t ns_per_ms = 1'000'000;
    constexpr uint64_t ms_per_second = 1000;
    const auto seconds = static_cast<std::time_t>(unix_ns / ns_per_ms / ms_per_second);
    std::tm local{};
    localtime_r(&seconds, &local);

    std::array<char, sizeof("YYYY-MM-DD HH:MM:SS")> text{};
    const size_t size = std::strftime(text.data(), text.size(), "%F %T", &local);
    return fmt::format("{}.{:03}", std::string_view(text.data(), size),
                       unix_ns / ns_per_ms % ms_per_second);
}

Value::Value(const Origin &origin, const Field &field, std::string_view record)
    : origin_(&origin), field_(&field), bytes_(record.substr(field.offset, field.size))
{
}

uint64_t Value::number() const
{
    uint64_t number = 0;
    for (auto byte = bytes_.rbegin(); byte != bytes_.rend(); ++byte)
        number = number << unsigned{CHAR_BIT} | static_cast<unsigned char>(*byte);
    return number;
}

std::string Value::text() const
{
    std::string text;
    switch (field_->format) {
    case Format::decimal:
        return std::to_string(number());
    case Format::hex:
        return fmt::format("{:#x}", number());
    case Format::boolean:
        return number() != 0 ? "yes" : "no";
    case Format::time:
        return format_time(number());
    case Format::text:
        return printable(bytes_.substr(0, bytes_.find('\0')));
    case Format::gid:
        return address_of(bytes_);
    case Format::word:
        text = word_for(*origin_, field_->words, number());
        return text.empty() ? std::to_string(number()) : text;
    case Format::flags:
        return flags_for(*origin_, field_->words, number());
    case Format::bytes:
        for (const char byte : bytes_)
            text += fmt::format("{:02x}", static_cast<unsigned char>(byte));
    }
    return text;
}

uint64_t Record::number(std::string_view field) const
{
    const Field *found = find_field(*type, field);
    return found != nullptr ? Value(*type->origin, *found, bytes).number() : 0;
}

std::string Record::text(std::string_view field) const
{
    const Field *found = find_field(*type, field);
    return found != nullptr ? Value(*type->origin, *found, bytes).text() : "";
}

std::string Record::flags(std::string_view field, uint64_t value) const
{
    const Field *found = find_field(*type, field);
    return flags_for(*type->origin, found != nullptr ? found->words : 0, value);
}

std::vector<Value> Record::values() const
{
    return values_of(*type, type->fields, bytes);
}

std::vector<std::vector<Value>> Record::items() const
{
    std::vector<std::vector<Value>> items;
    for (size_t at = type->record_size; at < bytes.size(); at += type->item_size)
        items.push_back(values_of(*type, type->item_fields, std::string_view(bytes).substr(at)));
    return items;
}

} // namespace dca::dump
