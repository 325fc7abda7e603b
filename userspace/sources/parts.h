// SPDX-License-Identifier: GPL-2.0
#pragma once

namespace dca {

/// What a command needs, beyond the list of devices. Each costs time when there are many QPs.
struct Parts {
    bool pools = false;    ///< Device::pools and Device::memory
    bool qps = false;      ///< Device::qps, from whichever source lists them
    bool qp_pages = false; ///< what each QP holds now
    bool qp_verbs = false; ///< type and verbs state, also where debugfs lists the QPs
    bool qp_counters = false;
    bool port_counters = false;
    bool usage = false;

    static constexpr Parts all() { return {true, true, true, true, true, true, true}; }
};

} // namespace dca
