// SPDX-License-Identifier: GPL-2.0
// Writes JSON as it goes, so that a long list or a timeline never exists as a tree in memory.
#pragma once

#include "util/output.h"

#include <concepts>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>

namespace dca {

/// json.object([&] { json.field("qpn", 17); json.key("pages").array([&] { json.value(0); }); });
///
/// Each finished document is one line, and goes to the sink at once.
class JsonWriter {
public:
    using Sink = std::function<void(std::string_view)>;

    explicit JsonWriter(Sink sink = write_out) : sink_(std::move(sink)) {}

    template <std::invocable Members>
    void object(const Members &members)
    {
        open('{');
        members();
        close('}');
    }

    template <std::invocable Items>
    void array(const Items &items)
    {
        open('[');
        items();
        close(']');
    }

    JsonWriter &key(std::string_view name);

    template <typename T>
    void field(std::string_view name, const T &content)
    {
        key(name).value(content);
    }

    /// The member `name`: an array with one object for each of `items`.
    template <typename Items, typename Members>
    void objects(std::string_view name, const Items &items, const Members &members)
    {
        key(name).array([&] {
            for (const auto &item : items)
                object([&] { members(item); });
        });
    }

    void null() { literal("null"); }
    /// Bytes that are not UTF-8 become U+FFFD.
    void value(std::string_view text);
    /// Null unless finite.
    void value(double number);

    template <std::integral T>
    void value(T number)
    {
        if constexpr (std::same_as<T, bool>)
            literal(number ? "true" : "false");
        else if constexpr (std::signed_integral<T>)
            integer(int64_t{number});
        else
            integer(uint64_t{number});
    }

    template <typename T>
    void value(const std::optional<T> &content)
    {
        if (content)
            value(*content);
        else
            null();
    }

    /// For a document that is too long-lived for object() and array().
    void open(char bracket);
    void close(char bracket);

private:
    /// Starts a value: returns room for `size` bytes, after the comma if one is due.
    char *begin_value(size_t size);
    void end_value(const char *end);
    void literal(std::string_view text);
    void integer(int64_t number);
    void integer(uint64_t number);

    Sink sink_;
    std::string buffer_; ///< written through pointers, which is twice as fast as appending
    size_t size_ = 0;
    unsigned depth_ = 0;
    bool needs_comma_ = false;
};

/// One object as a string.
std::string to_json(const std::function<void(JsonWriter &)> &members);

} // namespace dca
