// SPDX-License-Identifier: GPL-2.0
// The far end of the connections, as the requester sees it: in this process or on another host.
#pragma once

#include <cstdint>
#include <span>

#include "workload/spec.h"

namespace dca::workload {

/// One request, described well enough for the far end to check its effect.
struct Transfer {
    Op op = Op::send;
    uint32_t qp = 0;     ///< the index of the responding QP
    uint32_t number = 0; ///< of a send, among that QP's; of anything else, among all requests
    uint32_t slot = 0;   ///< its place in the window, which it has to itself until it is checked
};

/// Where one-sided requests aim.
struct Targets {
    struct Area {
        uint64_t address = 0;
        uint32_t rkey = 0;
    };

    Area text;  ///< the payload's text, for reads
    Area slots; ///< a buffer for each slot, for writes
    Area words; ///< a word for each slot, for atomics
};

class Peer {
public:
    Peer() = default;
    Peer(const Peer &) = delete;
    Peer &operator=(const Peer &) = delete;
    Peer(Peer &&) = delete;
    Peer &operator=(Peer &&) = delete;
    virtual ~Peer() = default;

    [[nodiscard]] virtual Targets targets() const = 0;
    /// Verifies what these completed requests delivered, and makes their buffers ready for the
    /// next. Returns the number of sends that have arrived so far.
    virtual uint64_t check(std::span<const Transfer> transfers) = 0;
};

} // namespace dca::workload
