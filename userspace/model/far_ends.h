// SPDX-License-Identifier: GPL-2.0
// The other end of a connection between two nodes of a cluster.
#pragma once

#include "model/diagnosis.h"

namespace dca {

class FarEnds {
public:
    /// `evidence` must outlive it.
    explicit FarEnds(const Evidence &evidence);

    /// The record that says most of the QP that `qp` is connected to: its fault, else its latest.
    [[nodiscard]] std::optional<dump::Record> of(const dump::Record &qp) const;
    /// "the other end is dca-node2 QP 18, server (pid 90): it is in RTS, and has met no error"
    [[nodiscard]] std::string describe(const dump::Record &far) const;

private:
    const Evidence &evidence_;
    std::map<std::pair<std::string_view, uint64_t>, const dump::Record *> by_device_and_qpn_;
};

} // namespace dca
