// SPDX-License-Identifier: GPL-2.0
// Creating the verbs objects that have no state machine. Each throws std::system_error.
#pragma once

#include "workload/verbs/handle.h"

namespace dca::verbs {

inline Pd alloc_pd(ibv_context *context)
{
    return Pd(checked(ibv_alloc_pd(context), "cannot allocate a PD"));
}

inline Channel create_channel(ibv_context *context)
{
    return Channel(checked(ibv_create_comp_channel(context), "cannot create a completion channel"));
}

inline Cq create_cq(ibv_context *context, int entries, ibv_comp_channel *channel = nullptr)
{
    return Cq(checked(ibv_create_cq(context, entries, nullptr, channel, 0), "cannot create a CQ"));
}

inline Srq create_srq(ibv_pd *pd, uint32_t depth, uint32_t max_sge = 1)
{
    ibv_srq_init_attr init{};
    init.attr.max_wr = depth;
    init.attr.max_sge = max_sge;
    return Srq(checked(ibv_create_srq(pd, &init), "cannot create an SRQ"));
}

inline Ah create_ah(ibv_pd *pd, ibv_ah_attr path)
{
    return Ah(checked(ibv_create_ah(pd, &path), "cannot create an address handle"));
}

} // namespace dca::verbs
