// SPDX-License-Identifier: GPL-2.0
// Writes JSON as it goes, so that a long list or a timeline never exists as a tree in memory.
#pragma once

#include "util/output.h"

#include <algorithm>
#include <concepts>
#include <cstdint>
#include <functional>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>

namespace dca {

constexpr bool is_plain_in_json(char c)
{
    return c >= ' ' && c <= '~' && c != '"' && c != '\\';
}

/// A key from our own source. The compiler sees that it needs no escaping, so it is only copied.
class JsonKey {
public:
    consteval JsonKey(const char *text) : text_(text)
    {
        if (!std::ranges::all_of(text_, is_plain_in_json))
            throw std::invalid_argument("this key needs escaped_key()");
    }

    [[nodiscard]] constexpr std::string_view text() const { return text_; }

private:
    std::string_view text_;
};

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

    JsonWriter &key(JsonKey name)
    {
        char *end = begin_value(name.text().size() + 2);
        *end++ = '"';
        end = std::copy_n(name.text().data(), name.text().size(), end);
        *end++ = '"';
        end_value(end);
        return end_key();
    }

    /// For a name that is known only at run time.
    JsonWriter &escaped_key(std::string_view name)
    {
        value(name);
        return end_key();
    }

    template <typename T>
    void field(JsonKey name, const T &content)
    {
        key(name).value(content);
    }

    /// The member `name`: an array with one object for each of `items`.
    template <typename Items, typename Members>
    void objects(std::string_view name, const Items &items, const Members &members)
    {
        escaped_key(name).array([&] {
            for (const auto &item : items)
                object([&] { members(item); });
        });
    }

    /// `text` is a JSON value already.
    void literal(std::string_view text);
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
    /// For a comma before a value, and for a colon or a closing bracket and newline after it.
    static constexpr size_t spare_size = 3;

    /// Starts a value: returns room for `size` bytes, after the comma if one is due.
    char *begin_value(size_t size)
    {
        if (buffer_.size() - size_ < size + spare_size) [[unlikely]]
            grow(size + spare_size);
        char *start = buffer_.data() + size_;
        if (needs_comma_)
            *start++ = ',';
        return start;
    }

    void end_value(const char *end)
    {
        size_ = static_cast<size_t>(end - buffer_.data());
        needs_comma_ = true;
    }

    JsonWriter &end_key()
    {
        buffer_[size_++] = ':';
        needs_comma_ = false;
        return *this;
    }

    void grow(size_t more);
    void character(char c);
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
