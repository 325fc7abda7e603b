// SPDX-License-Identifier: GPL-2.0
// The module's notes on what programs did, and their plain words.
#pragma once

#include "model/remark.h"

#include <array>

namespace dca {

inline constexpr std::array misuse_kinds{
    "buffer-modified", "mr-in-use",   "stale-mr",   "missing-fence", "sq-overflow",
    "cq-overflow",     "lost-wakeup", "over-limit", "not-ready",     "ud-dropped"};

/// An object, or a request on one.
struct Subject {
    std::string object; ///< one of object_kinds
    uint64_t number = 0;
    std::string operation; ///< empty for no request
    Figure wr_id;
    Site site;

    /// "QP 17", "MR 0x2a4"
    [[nodiscard]] std::string name() const;
    /// "RDMA WRITE wr_id 42"
    [[nodiscard]] std::string request() const;
};

/// kmod/diag/notes.h has the meaning of each field.
struct Note {
    std::string device;
    Pid pid = 0;
    std::string command;
    uint64_t unix_ns = 0;
    uint64_t count = 1;
    std::string what, detail;
    uint64_t value = 0, limit = 0;
    Subject subject, other;
};

/// Each oldest first.
struct Notes {
    std::vector<Note> misuses, refusals, leaks, failed_requests;

    [[nodiscard]] auto all() { return std::array{&misuses, &refusals, &leaks, &failed_requests}; }
    /// Where the request that failed was posted; empty if that is not known.
    [[nodiscard]] Site site_of(std::string_view device, uint64_t qpn, uint64_t wr_id) const;
};

/// With all but its kind, summary and details.
Remark remark_on(const Note &note);
/// Adds "<lead> in <site>" if the site is known.
void add_site(Remark &remark, std::string_view lead, const Site &site);

Remark explain_misuse(const Note &note);
Remark explain_refusal(const Note &note);
Remark explain_leak(const Note &note);

/// Patterns as in a shell. `function` may also name a program or library.
struct Suppression {
    std::string kind, function;

    [[nodiscard]] bool covers(const Remark &finding) const;
};

} // namespace dca
