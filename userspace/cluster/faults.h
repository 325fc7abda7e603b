// SPDX-License-Identifier: GPL-2.0
// Cutting, shaping and healing links. Each change goes into the record, with its time, for `why`.
#pragma once

#include "cluster/store.h"

namespace dca::cluster {

/// Nothing passes between the two, either way, and neither is told.
void cut(Store &store, const Node &a, const Node &b);
void heal(Store &store, const Node &a, const Node &b);

/// In place of the shape that the node's link had.
void reshape(Store &store, const Node &node, const LinkShape &shape);

/// Undoes every cut and every shape.
void heal_all(Store &store);

} // namespace dca::cluster
