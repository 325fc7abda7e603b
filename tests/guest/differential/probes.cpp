// SPDX-License-Identifier: GPL-2.0
#include "probes.h"

#include "attributes.h"

namespace differential {
namespace {

// A ring that is really so deep takes too long to allocate, so only the refusal is tried.
constexpr uint32_t kTooDeep = (1 << 20) + 1;

uint32_t any_depth(Random &random)
{
    return random.percent(75) ? random.pick({1, 2, 7, 8, 100})
                              : random.pick({0U, 0U, kTooDeep, UINT32_MAX});
}

uint32_t any_sge_count(Random &random)
{
    return random.percent(70) ? random.between(1, 4) : random.pick({0, 27, 28, 32, 33});
}

TryCq try_cq(Random &random)
{
    const int entries = random.percent(12) ? random.pick({32767, 32768})
                                           : random.pick({-1, 0, 1, 2, 63, 64, 1000, 1 << 24});
    return {entries, random.percent(80) ? 0 : random.pick({1, 1000, -1})};
}

TryQp try_qp(Random &random)
{
    TryQp probe{random.pick({IBV_QPT_RC, IBV_QPT_UC, IBV_QPT_UD})};
    if (random.percent(10))
        probe.type = random.pick({IBV_QPT_RAW_PACKET, IBV_QPT_DRIVER, ibv_qp_type{}});
    probe.cap = {any_depth(random), any_depth(random), any_sge_count(random), any_sge_count(random),
                 random.pick({0U, 0U, 1U, 20U, 64U, 100U, 512U, 513U})};
    if (random.percent(1))
        probe.cap = {1, 32768, 1, 1, 0};
    return probe;
}

TrySrq try_srq(Random &random)
{
    return {{any_depth(random), any_sge_count(random), random.pick({0U, 0U, 1U, 7U, 1000U})}};
}

TryMr try_mr(Random &random)
{
    TryMr probe{.region = {{kOwn, random.below(kZoneBytes), random.pick({0U, 1U, 4096U, 9000U})}}};
    probe.region.access = random.next() & kAllAccess;
    if (random.percent(30))
        probe.region.access |=
            random.pick<unsigned>({IBV_ACCESS_ZERO_BASED, IBV_ACCESS_ON_DEMAND, IBV_ACCESS_HUGETLB,
                                   IBV_ACCESS_RELAXED_ORDERING, 1 << 12, 1 << 25});
    else
        probe.unmapped = random.percent(15);
    return probe;
}

TryAh try_ah(Random &random)
{
    return {random.pick<uint8_t>({1, 1, 1, 0, 2}), random.percent(80), random.percent(20)};
}

// The attributes that the next state on the way to RTS requires.
int required_to_leave(ibv_qp_state from, ibv_qp_type type)
{
    const bool reliable = type == IBV_QPT_RC;

    switch (from) {
    case IBV_QPS_RESET:
        return IBV_QP_PKEY_INDEX | IBV_QP_PORT |
               (type == IBV_QPT_UD ? IBV_QP_QKEY : IBV_QP_ACCESS_FLAGS);
    case IBV_QPS_INIT:
        if (type == IBV_QPT_UD)
            return 0;
        return IBV_QP_AV | IBV_QP_PATH_MTU | IBV_QP_DEST_QPN | IBV_QP_RQ_PSN |
               (reliable ? IBV_QP_MAX_DEST_RD_ATOMIC | IBV_QP_MIN_RNR_TIMER : 0);
    case IBV_QPS_RTR:
        return IBV_QP_SQ_PSN | (reliable ? IBV_QP_TIMEOUT | IBV_QP_RETRY_CNT | IBV_QP_RNR_RETRY |
                                               IBV_QP_MAX_QP_RD_ATOMIC
                                         : 0);
    default:
        return 0;
    }
}

ibv_qp_state any_state(Random &random)
{
    return random.pick(
        {IBV_QPS_RESET, IBV_QPS_INIT, IBV_QPS_RTR, IBV_QPS_RTS, IBV_QPS_SQD, IBV_QPS_ERR});
}

// Gives an edge value to one of the attributes in the mask, if it has any.
void push_to_edge(Random &random, TryModify &probe)
{
    std::vector<const Attribute *> present;
    for (const Attribute &attribute : kAttributes)
        if (probe.mask & attribute.bit)
            present.push_back(&attribute);
    if (!present.empty()) {
        const Attribute &chosen = *random.among(present);
        chosen.set(probe.attr, random.among(chosen.edges));
    }
}

// Starts from a valid transition, and changes it.
TryModify try_modify(Random &random, ibv_qp_type type)
{
    TryModify probe{any_state(random)};
    ibv_qp_attr &attr = probe.attr;

    for (const Attribute &attribute : kAttributes)
        attribute.set(attr, attribute.usual);
    attr.qp_state = probe.from < IBV_QPS_RTS ? static_cast<ibv_qp_state>(probe.from + 1)
                                             : random.pick({probe.from, IBV_QPS_RTS});
    attr.cur_qp_state = probe.from;
    probe.mask = IBV_QP_STATE | required_to_leave(probe.from, type);

    switch (random.below(8)) {
    case 0:
        attr.qp_state = random.percent(90) ? any_state(random) : IBV_QPS_SQE;
        probe.mask = IBV_QP_STATE;
        break;
    case 1:
        probe.mask ^= random.among(kAttributes).bit;
        break;
    case 2:
        probe.mask ^= random.pick({IBV_QP_CUR_STATE, IBV_QP_AV, IBV_QP_ALT_PATH, IBV_QP_CAP});
        break;
    case 3:
        attr.cur_qp_state = any_state(random);
        probe.mask |= IBV_QP_CUR_STATE;
        break;
    case 4:
    case 5:
        probe.mask = random.percent(95) ? random.among(kAttributes).bit : IBV_QP_CAP;
        break;
    default:
        break;
    }
    if (random.percent(60))
        push_to_edge(random, probe);
    return probe;
}

} // namespace

Action make_probe(Random &random, ibv_qp_type type)
{
    switch (random.below(12)) {
    case 0:
        return try_cq(random);
    case 1:
    case 2:
        return try_qp(random);
    case 3:
        return try_srq(random);
    case 4:
        return try_mr(random);
    case 5:
        return try_ah(random);
    default:
        return try_modify(random, type);
    }
}

} // namespace differential
