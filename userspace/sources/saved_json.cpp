// SPDX-License-Identifier: GPL-2.0
#include "sources/saved_json.h"

#include "util/error.h"

#include <fmt/core.h>
#include <nlohmann/json.hpp>

namespace dca {

namespace {

/// A tree costs some 100 bytes for each '[', so bound the nesting before one is built.
bool is_too_deep(std::string_view text)
{
    constexpr int max_depth = 64;
    int depth = 0;
    bool quoted = false;
    for (size_t i = 0; i < text.size() && depth <= max_depth; i++) {
        const char c = text[i];
        if (c == '"')
            quoted = !quoted;
        else if (c == '\\')
            i++;
        else if (!quoted && (c == '[' || c == '{'))
            depth++;
        else if (!quoted && (c == ']' || c == '}'))
            depth--;
    }
    return depth > max_depth;
}

} // namespace

SavedJson::SavedJson(std::string_view text, std::string name)
{
    if (is_too_deep(text))
        throw Error(fmt::format("{} is nested too deeply", name));

    try {
        root_ = std::make_shared<nlohmann::json>(nlohmann::json::parse(text));
    } catch (const nlohmann::json::exception &error) {
        throw Error(fmt::format("{} is not valid JSON: {:.200}", name, error.what()));
    }
    name_ = std::make_shared<std::string>(std::move(name));
    value_ = root_.get();
}

SavedJson::SavedJson(const SavedJson &parent, const nlohmann::json &value, const char *key)
    : root_(parent.root_), name_(parent.name_), value_(&value), key_(key)
{
}

void SavedJson::fail(const char *key, std::string_view fault) const
{
    throw Error(fmt::format("{}: '{}' is {}", *name_, key, fault));
}

bool SavedJson::is_string() const
{
    return value_->is_string();
}

bool SavedJson::is_number() const
{
    return value_->is_number_unsigned();
}

std::string SavedJson::text() const
{
    if (!is_string())
        fail(key_, "not a string");
    return value_->get<std::string>();
}

uint64_t SavedJson::number() const
{
    if (!is_number())
        fail(key_, "not a whole number");
    return value_->get<uint64_t>();
}

std::vector<SavedJson> SavedJson::items() const
{
    if (!value_->is_array())
        return {*this};

    std::vector<SavedJson> items;
    items.reserve(value_->size());
    for (const nlohmann::json &item : *value_)
        items.push_back({*this, item, key_});
    return items;
}

bool SavedJson::has(const char *key) const
{
    return value_->contains(key);
}

std::optional<SavedJson> SavedJson::find(const char *key) const
{
    const auto member = value_->find(key);
    if (member == value_->end() || member->is_null())
        return std::nullopt;
    return SavedJson(*this, *member, key);
}

SavedJson SavedJson::at(const char *key) const
{
    std::optional<SavedJson> member = find(key);
    if (!member)
        fail(key, "missing");
    return std::move(*member);
}

uint32_t SavedJson::u32(const char *key) const
{
    const uint64_t value = number(key);
    if (value > UINT32_MAX)
        fail(key, "too large");
    return static_cast<uint32_t>(value);
}

Figure SavedJson::figure(const char *key) const
{
    const std::optional<SavedJson> member = find(key);
    return member ? Figure(member->number()) : std::nullopt;
}

} // namespace dca
