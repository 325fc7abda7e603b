// SPDX-License-Identifier: GPL-2.0
// The one place where text becomes lines, however it was saved.
#pragma once

#include "util/error.h"
#include "util/owned.h"

#include <iconv.h>

#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>

namespace dca {

/// Text that cannot be understood; the message starts with the file and line.
class ParseError : public Error {
public:
    using Error::Error;
};

/// A line with a NUL within it. The reader can go on to the next.
class BinaryLine : public ParseError {
public:
    using ParseError::ParseError;
};

/// Takes UTF-8 or marked UTF-16 with any line ending, and holds no more than one chunk of it.
class LineReader {
public:
    /// Puts bytes in the buffer and returns how many; 0 ends the input.
    using Fill = std::function<size_t(std::span<char>)>;

    LineReader(std::string name, Fill fill);
    /// `text` must outlive the reader.
    LineReader(std::string name, std::string_view text);

    /// The next line that is not blank, trimmed and without a log's time; valid until the next
    /// call.
    std::optional<std::string_view> next();

    [[nodiscard]] const std::string &name() const { return name_; }
    /// "file:line: cause", for the line last returned.
    [[nodiscard]] std::string locate(std::string_view cause) const;
    [[noreturn]] void fail(std::string_view cause, std::string mend = {}) const;

private:
    bool refill();
    void detect_encoding();
    void decode();
    void normalise(size_t from);

    std::string name_;
    Fill fill_;
    std::string raw_;  ///< read, and not yet decoded
    std::string text_; ///< decoded, with \n line ends
    std::string uncoloured_;
    size_t position_ = 0;
    uint64_t line_ = 0;
    Owned<void, iconv_close> utf16_;
    bool started_ = false;
    bool ended_ = false;
    bool after_return_ = false;
};

} // namespace dca
