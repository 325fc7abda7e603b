// SPDX-License-Identifier: GPL-2.0
// Blank-separated tables, read by the names in their header.
#pragma once

#include "model/model.h"
#include "sources/line_reader.h"

#include <initializer_list>
#include <vector>

namespace dca {

/// `word` as a number, or a ParseError that names `what`.
uint64_t parse_figure(const LineReader &lines, std::string_view what, std::string_view word);
/// The same for a size in `unit` (B, kB or MB), as bytes.
uint64_t parse_bytes(const LineReader &lines, std::string_view what, std::string_view word,
                     std::string_view unit);

/// Passes over prompts, titles and rules, and over columns that nobody asks for. Accessors throw
/// ParseError for a value that is not what its column holds.
class TextTable {
public:
    using Column = size_t;

    /// Finds the header: the first line with all of `required`, whose first is the rows' key.
    /// Rows that are left out though they might be data are told in `gaps`.
    TextTable(LineReader &lines, std::initializer_list<std::string_view> required,
              std::vector<Gap> &gaps);

    [[nodiscard]] size_t width() const { return headings_.size(); }
    [[nodiscard]] const std::string &name(Column column) const { return headings_[column].name; }
    std::optional<Column> find(std::string_view name);
    /// For one of `required`.
    Column column(std::string_view name) { return find(name).value(); }

    bool next_row();

    [[nodiscard]] std::string_view word(Column column) const { return words_[column]; }
    [[nodiscard]] uint64_t number(Column column) const;
    [[nodiscard]] uint64_t bytes(Column column) const;
    [[nodiscard]] uint32_t qpn(Column column) const;
    [[nodiscard]] Pid pid(Column column) const;

private:
    struct Heading {
        std::string name;
        std::string unit; ///< the kB of Total(kB)
        bool used = false;
    };

    bool read_words();
    void take_headings();
    [[nodiscard]] bool is_data() const;
    [[nodiscard]] uint32_t at_most(Column column, uint32_t max) const;

    LineReader &lines_;
    std::vector<Gap> &gaps_;
    std::vector<Heading> headings_;
    std::vector<std::string> header_words_;
    std::vector<std::string_view> words_;
    Column key_ = 0;
};

} // namespace dca
