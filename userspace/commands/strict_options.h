// SPDX-License-Identifier: GPL-2.0
// The options of `run` that change what the device is like for its command.
#pragma once

#include "cli/spec.h"
#include "model/run_report.h"
#include "sources/family.h"
#include "sources/injector.h"

namespace dca {

class StrictOptions {
public:
    void describe(Spec &spec);

    /// Reads the users' files, and sets up `report` and `launch`. The device is changed for our
    /// descendants while the result is open.
    [[nodiscard]] Fd apply(const Source &source, RunReport &report, Launch &launch) const;

private:
    bool strict_ = false;
    Figure seed_;
    std::optional<std::string> like_;
    std::vector<std::string> suppression_files_;
};

} // namespace dca
