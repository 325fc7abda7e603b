// SPDX-License-Identifier: GPL-2.0
// A line of the files in rdma_dca_test/: one word, then terms of the form key=value.
#pragma once

#include "model/model.h"
#include "sources/line_reader.h"

#include <map>

namespace dca {

class TermLine {
public:
    /// The terms are read only if the word is one of `kinds`: the line may be a prompt or a title.
    TermLine(const LineReader &lines, std::string_view line,
             std::initializer_list<std::string_view> kinds);

    [[nodiscard]] std::string_view kind() const { return kind_; }
    [[nodiscard]] bool has(std::string_view key) const { return terms_.contains(key); }
    /// Empty if it is left out.
    [[nodiscard]] std::string name(std::string_view key) const;
    /// Throws ParseError if it is left out.
    [[nodiscard]] uint64_t number(std::string_view key) const;
    /// For a term that may be left out.
    [[nodiscard]] Figure optional(std::string_view key) const;
    /// For a term in which 0 stands for none.
    [[nodiscard]] Figure figure(std::string_view key) const;

private:
    const LineReader &lines_;
    std::string_view kind_;
    std::map<std::string_view, std::string_view> terms_;
};

/// " key=value", with the kernel's escapes; nothing for an empty name.
std::string format_term(std::string_view key, std::string_view name);

} // namespace dca
