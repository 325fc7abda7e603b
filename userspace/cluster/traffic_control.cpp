// SPDX-License-Identifier: GPL-2.0
#include "cluster/traffic_control.h"

#include <linux/if_ether.h>
#include <linux/pkt_cls.h>
#include <linux/pkt_sched.h>
#include <netlink/route/act/gact.h>
#include <netlink/route/cls/u32.h>
#include <netlink/route/qdisc.h>

#include <algorithm>

namespace dca::cluster {
namespace {

constexpr const char *filter_options =
    "CONFIG_NET_SCH_INGRESS, CONFIG_NET_CLS_U32 and CONFIG_NET_ACT_GACT";

/// netem's one queue is both the wire and the buffer before it. A delay alone must lose nothing.
uint32_t queue_limit(const LinkShape &shape)
{
    constexpr double most = 100'000, buffer = 1000, bits_per_packet = 8 * 1024;
    if (shape.bits_per_second == 0)
        return static_cast<uint32_t>(most);
    const double on_the_wire = std::chrono::duration<double>(shape.delay).count() *
                               static_cast<double>(shape.bits_per_second) / bits_per_packet;
    return static_cast<uint32_t>(std::min(most, buffer + on_the_wire));
}

/// libnl's netem object has no rate. The options are a structure, and then attributes.
void put_netem_options(nl_msg *message, const LinkShape &shape)
{
    const uint64_t bytes_per_second = shape.bits_per_second / 8;
    tc_netem_qopt options{.limit = queue_limit(shape),
                          .loss =
                              static_cast<uint32_t>(shape.loss * UINT32_MAX / LinkShape::all_lost)};
    const tc_netem_rate rate{
        .rate = static_cast<uint32_t>(std::min<uint64_t>(bytes_per_second, UINT32_MAX))};

    nlattr *nest = nla_nest_start(message, TCA_OPTIONS);
    nlmsg_append(message, &options, sizeof(options), NLMSG_ALIGNTO);
    nla_put_s64(message, TCA_NETEM_LATENCY64, shape.delay.count());
    nla_put(message, TCA_NETEM_RATE, sizeof(rate), &rate);
    nla_put_u64(message, TCA_NETEM_RATE64, bytes_per_second);
    nla_nest_end(message, nest);
}

Owned<rtnl_qdisc, rtnl_qdisc_put> qdisc_at(int netdev, uint32_t parent)
{
    auto qdisc = own<rtnl_qdisc_put>(rtnl_qdisc_alloc());
    rtnl_tc_set_ifindex(TC_CAST(qdisc.get()), netdev);
    rtnl_tc_set_parent(TC_CAST(qdisc.get()), parent);
    return qdisc;
}

/// A filter's priority is its source's number, by which it is found again.
Owned<rtnl_cls, rtnl_cls_put> filter_for(int netdev, const Node &source)
{
    auto filter = own<rtnl_cls_put>(rtnl_cls_alloc());
    rtnl_tc_set_ifindex(TC_CAST(filter.get()), netdev);
    rtnl_tc_set_parent(TC_CAST(filter.get()), TC_H_MAKE(TC_H_CLSACT, TC_H_MIN_EGRESS));
    rtnl_cls_set_prio(filter.get(), static_cast<uint16_t>(source.number));
    rtnl_cls_set_protocol(filter.get(), ETH_P_ALL);
    check(rtnl_tc_set_kind(TC_CAST(filter.get()), "u32"), "make a filter");
    return filter;
}

} // namespace

void Egress::shape(const LinkShape &shape) const
{
    if (shape == LinkShape())
        return remove_qdisc(TC_H_ROOT);

    Message message =
        own<nlmsg_free>(nlmsg_alloc_simple(RTM_NEWQDISC, NLM_F_CREATE | NLM_F_REPLACE));
    tcmsg header{.tcm_ifindex = netdev_, .tcm_parent = TC_H_ROOT};
    nlmsg_append(message.get(), &header, sizeof(header), NLMSG_ALIGNTO);
    nla_put_string(message.get(), TCA_KIND, "netem");
    put_netem_options(message.get(), shape);
    check(socket_.send(std::move(message)), "shape the link", "CONFIG_NET_SCH_NETEM");
}

void Egress::block(const Node &source) const
{
    constexpr const char *action = "cut the link";
    const auto hook = qdisc_at(netdev_, TC_H_CLSACT);
    rtnl_tc_set_handle(TC_CAST(hook.get()), TC_H_MAKE(TC_H_CLSACT, 0));
    check(rtnl_tc_set_kind(TC_CAST(hook.get()), "clsact"), action);
    if (const int result = rtnl_qdisc_add(socket_.get(), hook.get(), NLM_F_CREATE | NLM_F_EXCL);
        result != -NLE_EXIST)
        check(result, action, filter_options);

    const auto drop = own<rtnl_act_put>(rtnl_act_alloc());
    check(rtnl_tc_set_kind(TC_CAST(drop.get()), "gact"), action);
    check(rtnl_gact_set_action(drop.get(), TC_ACT_SHOT), action);

    // Offsets count from the end of the Ethernet header.
    const auto filter = filter_for(netdev_, source);
    int offset = ETH_ALEN - ETH_HLEN;
    for (const uint8_t byte : mac_of(source))
        check(rtnl_u32_add_key_uint8(filter.get(), byte, UINT8_MAX, offset++, 0), action);
    check(rtnl_u32_set_cls_terminal(filter.get()), action);
    check(rtnl_u32_add_action(filter.get(), drop.get()), action);
    check(rtnl_cls_add(socket_.get(), filter.get(), NLM_F_CREATE), action, filter_options);
}

void Egress::unblock(const Node &source) const
{
    // The kernel says EINVAL where the netdev has no filters at all.
    const int result = rtnl_cls_delete(socket_.get(), filter_for(netdev_, source).get(), 0);
    if (result != -NLE_OBJ_NOTFOUND && result != -NLE_INVAL)
        check(result, "heal the link");
}

void Egress::unblock_all() const
{
    remove_qdisc(TC_H_CLSACT);
}

void Egress::remove_qdisc(uint32_t parent) const
{
    const int result = rtnl_qdisc_delete(socket_.get(), qdisc_at(netdev_, parent).get());
    if (result != -NLE_OBJ_NOTFOUND)
        check(result, "heal the link");
}

} // namespace dca::cluster
