// SPDX-License-Identifier: GPL-2.0
// Checked access to JSON that was read from outside. It keeps the JSON library, which is slow to
// compile, in one unit.
#pragma once

#include "model/model.h"

#include <nlohmann/json_fwd.hpp>

#include <memory>

namespace dca {

/// A value in a document. Whatever is missing or of the wrong type is an Error that names both.
class SavedJson {
public:
    SavedJson(std::string_view text, std::string name);

    [[nodiscard]] bool is_string() const;
    [[nodiscard]] bool is_number() const;
    /// The value itself, if that is a string or a whole number.
    [[nodiscard]] std::string text() const;
    [[nodiscard]] uint64_t number() const;
    /// The elements of an array; any other value stands for a list of itself.
    [[nodiscard]] std::vector<SavedJson> items() const;

    /// Even if its value is null.
    [[nodiscard]] bool has(const char *key) const;
    /// Empty if this is no object, or its member is missing or null.
    [[nodiscard]] std::optional<SavedJson> find(const char *key) const;
    [[nodiscard]] SavedJson at(const char *key) const;

    [[nodiscard]] std::string text(const char *key) const { return at(key).text(); }
    [[nodiscard]] uint64_t number(const char *key) const { return at(key).number(); }
    [[nodiscard]] uint32_t u32(const char *key) const;
    [[nodiscard]] Figure figure(const char *key) const;

private:
    SavedJson(const SavedJson &parent, const nlohmann::json &value, const char *key);
    [[noreturn]] void fail(const char *key, std::string_view fault) const;

    std::shared_ptr<const nlohmann::json> root_;
    std::shared_ptr<const std::string> name_;
    const nlohmann::json *value_;
    const char *key_ = "the document";
};

} // namespace dca
