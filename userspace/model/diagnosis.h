// SPDX-License-Identifier: GPL-2.0
// From contexts to plain words: why a QP failed, and what is waiting.
#pragma once

#include "model/connection.h"
#include "model/dump.h"
#include "model/note.h"

#include <chrono>

namespace dca {

/// Records of any number of devices. Those at the two ends of a wire explain each other.
struct Evidence {
    std::vector<dump::Record> snapshots;
    std::vector<dump::Record> contexts; ///< of objects that exist
    std::vector<dump::Record> drops;
    /// Empty where that cannot be known, as in a bundle.
    std::function<bool(Pid)> has_exited;

    std::vector<std::string> problems; ///< damage
    std::vector<Gap> gaps;
    /// Some records could not be read, so that finding nothing in the rest is no all-clear.
    bool partial = false;

    Notes notes;
    Connections connections;
    Cluster cluster;
    std::vector<dump::Record> far_ends; ///< contexts that serve only to explain other nodes' QPs
};

/// A failure or a wait. Its text is safe for a terminal.
struct Diagnosis {
    dump::Record context; ///< of a QP or a CQ
    /// In lower case. For a failure, the kernel's name for its cause.
    std::string cause;
    /// "RDMA WRITE wr_id 42 was refused by QP 18"
    std::string summary;
    std::vector<std::string> details;
    std::optional<bool> exited;
    uint64_t rule = 0; ///< the injection rule behind it, if any
    /// For a refused request: the Diagnosis::id of the responder's side, if that is on record.
    std::optional<size_t> responder;
    size_t id = 0;
    Site site; ///< of the request that failed
    /// For a move to ERR: how its connection ended, if the connection manager made it.
    std::optional<Remark> connection;
    /// The QP that it is connected to, if that is on another node of a cluster.
    std::optional<dump::Record> other_end;

    [[nodiscard]] const std::string &device() const { return context.device(); }
    [[nodiscard]] std::optional<uint32_t> qpn() const;
    [[nodiscard]] Pid pid() const { return static_cast<Pid>(context.number("pid")); }
    [[nodiscard]] uint64_t unix_ns() const { return context.number("time"); }
    /// The program or librdmacm asked for this flush, so the QP itself met no error.
    [[nodiscard]] bool requested() const { return cause == "requested" || connection; }
    /// Nor did its connection.
    [[nodiscard]] bool harmless() const { return cause == "requested"; }

    /// "dca0 QP 17, app (pid 183, exited)"
    [[nodiscard]] std::string subject() const;
    /// "<subject>: <summary>:", then the details, indented.
    [[nodiscard]] std::vector<std::string> lines() const;
};

/// Whether `kept`, from the kernel, is what it keeps of this name.
bool is_command(std::string_view kept, std::string_view name);

/// Drops the responder's side of each refusal whose requester's side is there too.
void drop_echoes(std::vector<Diagnosis> &failures);

/// Leaves the first end of each connection whose ends failed for one cause. It tells of both.
void join_ends(std::vector<Diagnosis> &failures);

/// Leaves the latest of each process's failures that are alike, with the numbers of the others.
void group_alike(std::vector<Diagnosis> &failures);

/// Oldest first. A live context counts if it has a fault that no snapshot tells of.
std::vector<Diagnosis> explain_failures(const Evidence &evidence);

/// Whether find_waits() would report it, given time.
bool is_waiting(const dump::Record &context);

/// What has made no progress for at least `patience`.
std::vector<Diagnosis> find_waits(const Evidence &evidence, std::chrono::nanoseconds patience);

/// One end of each connected pair that has been silent for `patience`, with nothing to send.
std::vector<Diagnosis> find_idle(const Evidence &evidence, std::chrono::nanoseconds patience);

} // namespace dca
