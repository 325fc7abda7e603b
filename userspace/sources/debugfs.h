// SPDX-License-Identifier: GPL-2.0
// Finds the drivers' files in a debugfs tree, and puts what they say in the model.
#pragma once

#include "model/model.h"
#include "sources/parts.h"
#include "sources/tree.h"

#include <array>

namespace dca {

inline constexpr std::array debugfs_drivers{drivers::dca, drivers::hns, drivers::cxgb4};

/// Gives each device its directory, and adds the devices that only debugfs knows.
void find_debugfs_devices(const Tree &debugfs, std::vector<Device> &devices);

/// Reads one device's directory. Commands and gaps go to `model`.
void read_debugfs_device(const Tree &debugfs, const Parts &parts, Device &device, Model &model);

} // namespace dca
