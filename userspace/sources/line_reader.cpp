// SPDX-License-Identifier: GPL-2.0
#include "sources/line_reader.h"

#include "util/limits.h"
#include "util/text.h"

#include <fmt/core.h>

#include <algorithm>
#include <cerrno>

namespace dca {
namespace {

constexpr size_t chunk_size = 64 * kilobyte;
constexpr const char *binary_cause = "this is binary data, not text";
constexpr const char *binary_mend = "Unpack a compressed file first; read a bundle with --from, "
                                    "and a trace.dat through 'trace-cmd report'.";
constexpr std::string_view utf8_mark = "\xef\xbb\xbf";
constexpr std::string_view no_break_space = "\xc2\xa0"; // What a web page or mail makes of padding.

/// Drops the colour codes that `grep --color` or a terminal's log leaves in a line.
std::string without_colour(std::string_view line)
{
    std::string plain;
    for (size_t code = 0; (code = line.find("\033[")) != std::string_view::npos;) {
        const size_t end =
            std::min(line.find_first_not_of("0123456789;", code + 2), line.size() - 1);
        plain += line.substr(0, line[end] == 'm' || line[end] == 'K' ? code : end + 1);
        line.remove_prefix(end + 1);
    }
    return plain.append(line);
}

/// Removes `shape` from the start of `text`, if it is there; a 9 in it stands for any digit.
bool take_shape(std::string_view &text, std::string_view shape)
{
    const auto fits = [](char want, char c) { return want == '9' ? is_digit(c) : want == c; };
    if (!std::ranges::equal(shape, text.substr(0, shape.size()), fits))
        return false;
    text.remove_prefix(shape.size());
    return true;
}

/// Drops the time that a CI service's log puts before each line: "2026-12-30T01:02:03.456Z ",
/// "[2026-12-30 01:02:03] " or "01:02:03 ".
std::string_view without_log_time(std::string_view line)
{
    std::string_view rest = line;
    take_shape(rest, "[");
    if (take_shape(rest, "9999-99-99") && !take_shape(rest, "T"))
        take_shape(rest, " ");
    if (!take_shape(rest, "99:99:99"))
        return line;
    rest.remove_prefix(std::min(rest.find_first_not_of("0123456789.,:+-Z]"), rest.size()));
    if (!rest.empty() && !is_blank(rest.front()))
        return line;
    // GitLab adds the number and kind of the stream.
    if (std::string_view after = rest; take_shape(after, " 99O") || take_shape(after, " 99E"))
        rest = after.empty() || is_blank(after.front()) ? after : rest;
    return trim(rest);
}

/// A serial console or a rotated log leaves NULs between lines. Nothing if they are within it.
std::optional<std::string_view> without_nuls(std::string_view line)
{
    line.remove_prefix(std::min(line.find_first_not_of('\0'), line.size()));
    line.remove_suffix(line.size() - (line.find_last_not_of('\0') + 1));
    const auto is_binary = [](char c) {
        return static_cast<unsigned char>(c) < ' ' && c != '\t' && c != '\033';
    };
    return std::ranges::any_of(line, is_binary) ? std::nullopt : std::optional(line);
}

} // namespace

LineReader::LineReader(std::string name, Fill fill) : name_(std::move(name)), fill_(std::move(fill))
{
}

LineReader::LineReader(std::string name, std::string_view text)
    : LineReader(std::move(name), [text](std::span<char> buffer) mutable {
          const size_t size = text.copy(buffer.data(), buffer.size());
          text.remove_prefix(size);
          return size;
      })
{
}

std::string LineReader::locate(std::string_view cause) const
{
    return fmt::format("{}:{}: {}", name_, std::max<uint64_t>(line_, 1), cause);
}

void LineReader::fail(std::string_view cause, std::string mend) const
{
    throw ParseError(locate(cause), std::move(mend));
}

std::optional<std::string_view> LineReader::next()
{
    for (;;) {
        const std::string_view rest = std::string_view(text_).substr(position_);
        const size_t end = rest.find('\n');
        if (end == std::string_view::npos && rest.size() <= limits::line_length && refill())
            continue;
        if (position_ == text_.size())
            return std::nullopt;

        std::string_view line = rest.substr(0, end);
        position_ = std::min(position_ + line.size() + 1, text_.size());
        line_++;
        if (line.find('\0') != std::string_view::npos) {
            const std::optional<std::string_view> text = without_nuls(line);
            if (line.size() > limits::line_length)
                fail(binary_cause, binary_mend);
            if (!text)
                throw BinaryLine(locate(binary_cause), binary_mend);
            line = *text;
        }
        if (line.size() > limits::line_length)
            fail(fmt::format("the line is longer than the limit of {} bytes", limits::line_length));

        if (line.starts_with(utf8_mark))
            line.remove_prefix(utf8_mark.size());
        if (line.find('\033') != std::string_view::npos)
            line = uncoloured_ = without_colour(line);
        line = trim(line);
        if (!line.empty() && (is_digit(line.front()) || line.front() == '['))
            line = without_log_time(line);
        if (!line.empty())
            return line;
    }
}

/// False once the input has ended, and then the text has not moved.
bool LineReader::refill()
{
    if (ended_)
        return false;

    const size_t kept = raw_.size();
    raw_.resize(kept + chunk_size);
    const size_t size = fill_({raw_.data() + kept, chunk_size});
    raw_.resize(kept + size);
    ended_ = size == 0;

    if (!started_) {
        if (raw_.size() < 2 && !ended_)
            return true;
        detect_encoding();
    }
    text_.erase(0, position_);
    position_ = 0;
    const size_t from = text_.size();
    decode();
    normalise(from);
    return true;
}

void LineReader::detect_encoding()
{
    started_ = true;
    if (!raw_.starts_with("\xff\xfe") && !raw_.starts_with("\xfe\xff"))
        return;

    auto *converter = iconv_open("UTF-8", "UTF-16");
    if (reinterpret_cast<intptr_t>(converter) == -1)
        fail("this system cannot read UTF-16", "Save the file as UTF-8.");
    utf16_.reset(converter);
}

void LineReader::decode()
{
    if (!utf16_) {
        text_ += raw_;
        raw_.clear();
        return;
    }

    char *in = raw_.data();
    size_t in_left = raw_.size();
    size_t out_left = 2 * in_left;
    text_.resize(text_.size() + out_left);
    char *out = text_.data() + text_.size() - out_left;
    const bool stopped = iconv(utf16_.get(), &in, &in_left, &out, &out_left) == SIZE_MAX;
    // EINVAL is half a character, which the next chunk may complete.
    if (stopped && (errno != EINVAL || ended_))
        fail("the text after this line is not valid UTF-16");
    text_.resize(text_.size() - out_left);
    raw_.erase(0, raw_.size() - in_left);
}

void LineReader::normalise(size_t from)
{
    // Start a byte early, where half of a no-break space may have been left.
    if (!after_return_ && text_.find('\r', from) == std::string::npos &&
        text_.find(no_break_space, from - std::min<size_t>(from, 1)) == std::string::npos)
        return;

    size_t end = from;
    for (size_t at = from; at < text_.size(); at++) {
        const char c = text_[at];
        if (c == no_break_space[1] && end > 0 && text_[end - 1] == no_break_space[0])
            text_[end - 1] = ' ';
        else if (c != '\n' || !after_return_)
            text_[end++] = c == '\r' ? '\n' : c;
        after_return_ = c == '\r';
    }
    text_.resize(end);
}

} // namespace dca
