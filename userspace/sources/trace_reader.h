// SPDX-License-Identifier: GPL-2.0
// Trace text, as printed by tracefs's trace and trace_pipe, trace-cmd report and perf script.
#pragma once

#include "model/trace_event.h"
#include "sources/line_reader.h"

#include <variant>

namespace dca {

/// A line that is one of our events, and cannot be read.
struct BadLine {
    std::string message;
};

/// Passes over comments, prompts and other systems' events. Its memory is fixed.
class TraceReader {
public:
    using Item = std::variant<const TraceEvent *, TraceLoss, BadLine>;

    explicit TraceReader(LineReader &lines) : lines_(lines) {}

    /// Empty at the end. Throws ParseError if the input is not text, or turns out to be no trace.
    std::optional<Item> next();
    /// Whether there has been no line at all so far.
    [[nodiscard]] bool empty() const { return !saw_trace_ && !saw_other_; }

private:
    /// Where a QP was last seen, since a flush line names neither its device nor its owner.
    struct Sighting {
        std::optional<uint32_t> qpn;
        std::string device;
        std::optional<Pid> owner;
        bool ambiguous = false; ///< The number is in use on several devices.
    };

    std::optional<Item> parse(std::string_view line);
    std::optional<Item> parse_other(std::string_view line);
    void parse_fields();
    void parse_flush();
    void attribute();
    [[nodiscard]] uint64_t require(std::string_view name, std::string_view value,
                                   uint64_t max = UINT64_MAX) const;

    LineReader &lines_;
    TraceEvent event_;
    std::vector<Sighting> sightings_{4096}; ///< by QPN, modulo its size
    bool saw_trace_ = false;
    bool saw_other_ = false;
    bool saw_binary_ = false;
};

} // namespace dca
