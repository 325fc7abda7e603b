// SPDX-License-Identifier: GPL-2.0
// Names that libibverbs does not give.
#pragma once

#include <infiniband/verbs.h>

#include <array>

namespace differential {

inline const char *state_name(ibv_qp_state state)
{
    constexpr std::array kNames = {"RESET", "INIT", "RTR", "RTS", "SQD", "SQE", "ERR", "gone"};
    return kNames.at(state);
}

} // namespace differential
