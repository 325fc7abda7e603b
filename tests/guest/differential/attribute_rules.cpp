// SPDX-License-Identifier: GPL-2.0
// The listed differences in what may be created, modified and destroyed.
#include <algorithm>
#include <bit>
#include <cerrno>

#include "comparison.h"

namespace differential {
namespace {

// Has the call end as ours did, and return `values`.
bool change_result(Comparison &c, int on_rxe, int on_ours, std::vector<Value> values)
{
    if (c.expected.error != on_rxe || c.ours.error != on_ours)
        return false;
    c.expected.error = on_ours;
    c.expected.values = std::move(values);
    return true;
}

bool rounded_capacity(Comparison &c)
{
    const TryQp *probe = c.action<TryQp>();
    if (probe == nullptr)
        return false;

    const ibv_qp_cap &cap = probe->cap;
    const int64_t unit = sizeof(ibv_sge);
    const int64_t bytes = std::max<int64_t>(cap.max_send_sge * unit, cap.max_inline_data);
    const int64_t sges = std::max<int64_t>((bytes + unit - 1) / unit, 1);
    bool rounded = c.change_value("max_send_sge", bytes / unit, sges);
    rounded |= c.change_value("max_inline_data", bytes, sges * unit);
    rounded |= cap.max_recv_sge == 0 && c.change_value("max_recv_sge", 0, 1);
    rounded |= cap.max_send_wr == 0 && c.change_value("max_send_wr", 0, 1);
    rounded |= cap.max_recv_wr == 0 && c.change_value("max_recv_wr", 0, 1);
    return rounded;
}

bool rounded_attribute(Comparison &c)
{
    const TryModify *probe = c.action<TryModify>();
    if (probe == nullptr)
        return false;

    const ibv_qp_attr &attr = probe->attr;
    const auto read_depth = [&](std::string_view name, unsigned asked) {
        return asked > 0 && c.change_value(name, static_cast<uint8_t>(std::bit_ceil(asked)),
                                           std::min(asked, 128U));
    };
    return read_depth("max_rd_atomic", attr.max_rd_atomic) ||
           read_depth("max_dest_rd_atomic", attr.max_dest_rd_atomic) ||
           c.change_value("dest_qp_num", attr.dest_qp_num, attr.dest_qp_num & 0xffffff) ||
           (attr.path_mtu == 0 && c.change_value("path_mtu", 0, IBV_MTU_1024));
}

bool larger_cq(Comparison &c)
{
    const TryCq *probe = c.action<TryCq>();
    return probe != nullptr && probe->entries > 32767 && probe->entries < 1 << 20 &&
           change_result(c, EINVAL, 0, {{"cqe", ring_depth(probe->entries)}});
}

bool wider_srq(Comparison &c)
{
    const TrySrq *probe = c.action<TrySrq>();
    return probe != nullptr && probe->attr.max_sge > 27 && probe->attr.max_sge <= 32 &&
           probe->attr.max_wr > 0 && probe->attr.max_wr <= 1 << 20 &&
           change_result(c, EINVAL, 0,
                         {{"max_wr", ring_depth(probe->attr.max_wr)},
                          {"max_sge", probe->attr.max_sge},
                          {"srq_limit", probe->attr.srq_limit}});
}

// rxe holds the new depth against the old limit, and the new limit against the old depth.
bool srq_depth_with_limit(Comparison &c)
{
    const ModifySrq *modify = c.action<ModifySrq>();
    if (modify == nullptr || modify->mask != (IBV_SRQ_MAX_WR | IBV_SRQ_LIMIT))
        return false;

    const ibv_srq_attr &attr = modify->attr;
    const std::vector<Value> old = c.expected.values; // max_wr, max_sge and srq_limit
    return (attr.srq_limit > old[0].number || attr.max_wr < old[2].number) &&
           attr.srq_limit <= std::max<int64_t>(ring_depth(attr.max_wr), old[0].number) &&
           change_result(
               c, EINVAL, 0,
               {{"max_wr", ring_depth(attr.max_wr)}, old[1], {"srq_limit", attr.srq_limit}});
}

bool more_region_flags(Comparison &c)
{
    const TryMr *probe = c.action<TryMr>();
    if (probe != nullptr && probe->region.access & IBV_ACCESS_ON_DEMAND)
        return change_result(c, EOPNOTSUPP, 0, {});
    if (probe == nullptr || !(probe->region.access & (IBV_ACCESS_ZERO_BASED | IBV_ACCESS_HUGETLB)))
        return false;

    const Span &span = probe->region.span;
    const bool touches_no_page = span.length == 0 && span.offset % 4096 == 0;
    return change_result(c, EOPNOTSUPP, touches_no_page ? EINVAL : 0, {});
}

// rxe refuses access flags that it does not know, and any on UD even where no state is given.
bool more_qp_flags(Comparison &c)
{
    const TryModify *probe = c.action<TryModify>();
    if (probe == nullptr || !(probe->mask & IBV_QP_ACCESS_FLAGS))
        return false;

    const unsigned flags = probe->attr.qp_access_flags;
    return (c.is(IBV_QPT_UD) ? probe->mask == IBV_QP_ACCESS_FLAGS : (flags & ~kAllAccess) != 0) &&
           std::ranges::count(c.ours.values, Value{"qp_access_flags", flags}) == 1 &&
           change_result(c, EINVAL, 0, c.ours.values);
}

bool false_current_state(Comparison &c)
{
    const TryModify *probe = c.action<TryModify>();
    return probe != nullptr && probe->mask & IBV_QP_CUR_STATE &&
           probe->attr.cur_qp_state != probe->from &&
           change_result(c, 0, EINVAL, {{"qp_state", probe->from}});
}

bool region_with_window(Comparison &c)
{
    const Release *release = c.action<Release>();
    return release != nullptr && release->has_window && change_result(c, EINVAL, EBUSY, {});
}

bool qp_with_window(Comparison &c)
{
    const DestroyQp *destroy = c.action<DestroyQp>();
    if (destroy == nullptr || !destroy->has_window || !change_result(c, EBUSY, 0, {}))
        return false;
    c.expected.qps[destroy->qp].state = IBV_QPS_UNKNOWN;
    return true;
}

constexpr std::array kAttributeRules = {
    Rule{"rounding", rounded_capacity, Rule::kGoOn},
    Rule{"rounding", rounded_attribute, Rule::kGoOn},
    Rule{"accepted", larger_cq, Rule::kGoOn},
    Rule{"accepted", wider_srq, Rule::kGoOn},
    Rule{"accepted", srq_depth_with_limit, Rule::kStop},
    Rule{"accepted", more_region_flags, Rule::kGoOn},
    Rule{"accepted", more_qp_flags, Rule::kGoOn},
    Rule{"current-state", false_current_state, Rule::kGoOn},
    Rule{"bound-window", region_with_window, Rule::kGoOn},
    Rule{"bound-window", qp_with_window, Rule::kStop},
};

} // namespace

std::span<const Rule> attribute_rules()
{
    return kAttributeRules;
}

} // namespace differential
