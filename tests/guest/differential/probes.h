// SPDX-License-Identifier: GPL-2.0
// Making up the steps that try values at and beyond the edges of their ranges.
#pragma once

#include "program.h"
#include "random.h"

namespace differential {

/// One of the Try actions, which leave the program's own objects alone.
Action make_probe(Random &random, ibv_qp_type type);

} // namespace differential
