// SPDX-License-Identifier: GPL-2.0
// Something to tell of a program that is no QP's or CQ's context: a misuse, a refused verb, a
// connection's fate.
#pragma once

#include "model/model.h"
#include "model/site.h"

namespace dca {

/// Its text is safe for a terminal.
struct Remark {
    std::string kind; ///< stable, for scripts
    std::string device;
    std::optional<Pid> pid;
    std::string command;
    std::string object; ///< "QP 17", or empty
    Figure qpn, wr_id;
    uint64_t unix_ns = 0;
    uint64_t count = 1;
    std::string summary;
    std::vector<std::string> details;
    Site site;

    /// "dca0 QP 17, app (pid 183): <summary>:", then the details, indented.
    [[nodiscard]] std::string text() const;
};

} // namespace dca
