// SPDX-License-Identifier: GPL-2.0
// A decoded dump. Nothing here knows a record's fields: the dump describes them.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

namespace dca::dump {

/// What the types of one reply share.
struct Origin {
    std::string device;
    std::string kernel;
    uint64_t time_ns = 0;
    std::map<uint32_t, std::map<uint64_t, std::string>> words; ///< by set, then by value
};

enum class Format { decimal, hex, boolean, time, text, gid, word, flags, bytes };

/// It lies within its record or item, and a number has at most 8 bytes.
struct Field {
    std::string name;
    size_t offset = 0;
    size_t size = 0;
    Format format = Format::bytes;
    uint32_t words = 0;
};

/// An entry of the menu. An index without a name is not taken.
struct Type {
    std::shared_ptr<const Origin> origin;
    uint32_t id = 0;
    std::string name, index1, index2;
    size_t record_size = 0;
    size_t item_size = 0;
    std::vector<Field> fields, item_fields;
    std::map<std::string, size_t, std::less<>> positions; ///< in `fields`
};

/// One field of one record, which must outlive it.
class Value {
public:
    Value(const Origin &origin, const Field &field, std::string_view record);

    [[nodiscard]] const Field &field() const { return *field_; }
    [[nodiscard]] uint64_t number() const;
    /// As people read it, and safe for a terminal.
    [[nodiscard]] std::string text() const;

private:
    const Origin *origin_;
    const Field *field_;
    std::string_view bytes_;
};

struct Reference {
    std::string type;
    uint32_t index = 0;
};

struct Record {
    std::shared_ptr<const Type> type;
    std::string bytes; ///< the record, then whole items
    std::vector<Reference> references;

    [[nodiscard]] const std::string &device() const { return type->origin->device; }
    [[nodiscard]] bool is(std::string_view name) const { return type->name == name; }
    [[nodiscard]] bool has(std::string_view field) const { return type->positions.contains(field); }
    /// 0 or empty if the dump has no such field.
    [[nodiscard]] uint64_t number(std::string_view field) const;
    [[nodiscard]] std::string text(std::string_view field) const;
    /// The names of the bits of `value`, as the field of flags `field` would show them.
    [[nodiscard]] std::string flags(std::string_view field, uint64_t value) const;
    /// The number of the object that it is about.
    [[nodiscard]] uint64_t index() const { return number(type->index1); }

    [[nodiscard]] std::vector<Value> values() const;
    [[nodiscard]] std::vector<std::vector<Value>> items() const;
};

/// The fields of the kernel's key. A count of `all` has no limit.
struct Key {
    static constexpr uint32_t all = UINT32_MAX;

    std::string type;
    uint32_t index1 = 0;
    uint32_t index2 = 0;
    uint32_t count1 = 0;
    uint32_t count2 = 0;
};

struct Reply {
    std::shared_ptr<const Origin> origin;
    Key key;
    std::vector<std::shared_ptr<const Type>> menu;
    std::vector<Record> records;
    std::vector<std::string> errors;
};

struct Problem {
    size_t offset = 0;
    std::string text;
};

struct Dump {
    std::vector<Reply> replies;
    std::vector<Problem> problems;
};

/// Local time, to the millisecond.
std::string format_time(uint64_t unix_ns);

} // namespace dca::dump
