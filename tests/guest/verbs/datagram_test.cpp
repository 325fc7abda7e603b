// SPDX-License-Identifier: GPL-2.0
// UD: address handles, Q_Keys, the network header that a receive starts with, and multicast.
#include <arpa/inet.h>
#include <netinet/ip.h>

#include <cstring>

#include "support/fixture.h"
#include "support/reports.h"

namespace dca::test {
namespace {

using verbs::kGrhBytes;

constexpr Shape kDatagrams{.type = IBV_QPT_UD, .max_sge = 2, .max_inline = 64};
// UDP header, BTH, DETH and ICRC.
constexpr size_t kDatagramOverhead = 8 + 12 + 8 + 4;

std::span<const uint8_t> address_bytes(const ibv_gid &gid)
{
    return std::span(gid.raw).last(family() == verbs::Family::kIpv4 ? 4 : 16);
}

// The source address and the destination address end the header of either family.
void expect_addresses(const Endpoint &end, const ibv_gid &source, const ibv_gid &destination)
{
    const size_t size = address_bytes(source).size();
    EXPECT_TRUE(same_bytes(end.bytes(kGrhBytes - 2 * size, size), address_bytes(source)));
    EXPECT_TRUE(same_bytes(end.bytes(kGrhBytes - size, size), address_bytes(destination)));
}

class Datagrams : public VerbsTest {
public:
    Pair ends = pair(kDatagrams);
    Endpoint &a = ends.a;
    Endpoint &b = ends.b;
};

TEST_F(Datagrams, CarryUpToOneMtu)
{
    const uint32_t mtu = verbs::mtu_bytes(verbs::query_port(requester.context.get()).active_mtu);
    for (const uint32_t size : {0U, 1U, 6U, 511U, mtu}) {
        a.fill(0, size, size);
        b.receive(size, {b.memory.sge(2 * kPage, kGrhBytes), b.memory.sge(0, mtu)});
        ASSERT_TRUE(
            a.performs({.opcode = IBV_WR_SEND_WITH_IMM, .length = size, .immediate = ~size}));
        ibv_wc wc{};
        ASSERT_TRUE(b.completes(size, IBV_WC_SUCCESS, &wc));
        EXPECT_EQ(wc.byte_len, kGrhBytes + size);
        EXPECT_EQ(wc.src_qp, a.qpn());
        EXPECT_EQ(wc.wc_flags & (IBV_WC_GRH | IBV_WC_WITH_IMM), IBV_WC_GRH | IBV_WC_WITH_IMM);
        EXPECT_EQ(wc.imm_data, ~size);
        EXPECT_TRUE(b.holds(0, size, size));
    }
}

TEST_F(Datagrams, CarryInlineData)
{
    a.fill(0, 64, 1);
    b.receive(1);
    ASSERT_TRUE(a.performs({.flags = IBV_SEND_SIGNALED | IBV_SEND_INLINE}));
    ASSERT_TRUE(b.completes(1));
    EXPECT_TRUE(b.holds(kGrhBytes, 64, 1));
}

TEST_F(Datagrams, StartWithTheirNetworkHeader)
{
    constexpr uint8_t kHops = 33;
    constexpr uint8_t kClass = 0x28;
    ibv_ah_attr path = verbs::path_between(requester.address, responder.address);
    path.grh.hop_limit = kHops;
    path.grh.traffic_class = kClass;
    a.target.ah = verbs::create_ah(requester.pd.get(), path);
    b.receive(1);
    ASSERT_TRUE(a.performs({.length = 64}));
    ASSERT_TRUE(b.completes(1));

    expect_addresses(b, requester.address.gid, responder.address.gid);
    if (family() == verbs::Family::kIpv4) {
        iphdr ip{};
        std::memcpy(&ip, b.bytes(kGrhBytes - sizeof(ip), sizeof(ip)).data(), sizeof(ip));
        EXPECT_EQ(ip.protocol, IPPROTO_UDP);
        EXPECT_EQ(ip.tos, kClass);
        EXPECT_EQ(ntohs(ip.tot_len), sizeof(ip) + kDatagramOverhead + 64);
    } else {
        ibv_grh grh{};
        std::memcpy(&grh, b.bytes(0, kGrhBytes).data(), kGrhBytes);
        EXPECT_EQ(ntohl(grh.version_tclass_flow) >> 20U, 0x600U | kClass);
        EXPECT_EQ(grh.next_hdr, IPPROTO_UDP);
        EXPECT_EQ(ntohs(grh.paylen), kDatagramOverhead + 64);
    }
}

// libibverbs checks the header's version and checksum, and looks its destination up as a GID.
TEST_F(Datagrams, CanBeAnsweredFromTheirCompletion)
{
    b.receive(1);
    ASSERT_TRUE(a.performs({}));
    ibv_wc wc{};
    ASSERT_TRUE(b.completes(1, IBV_WC_SUCCESS, &wc));
    auto *grh = reinterpret_cast<ibv_grh *>(b.memory.bytes().data());
    b.target.ah.reset(
        verbs::checked(ibv_create_ah_from_wc(responder.pd.get(), &wc, grh, verbs::kPort),
                       "ibv_create_ah_from_wc"));
    b.target.qpn = wc.src_qp;
    EXPECT_TRUE(delivers(b, a));
}

TEST_F(Datagrams, WithAWrongQkeyAreDropped)
{
    b.receive(1);
    a.target.qkey = verbs::kQkey + 1;
    ASSERT_TRUE(a.performs({}));
    EXPECT_TRUE(b.stays_quiet());
    a.target.qkey = verbs::kQkey;
    ASSERT_TRUE(a.performs({}));
    EXPECT_TRUE(b.completes(1));
}

using DatagramRules = Datagrams;

TEST_F(DatagramRules, AQkeyWithItsTopBitSetStandsForTheQpsOwn)
{
    a.target.qkey = 1U << 31U;
    EXPECT_TRUE(delivers(a, b));
}

TEST_F(DatagramRules, DropsAreCountedByTheirReason)
{
    const Counter no_receive(responder.name, "drop_no_receive");
    ASSERT_TRUE(a.performs({}));
    EXPECT_TRUE(no_receive.rises());

    const Counter wrong_qkey(responder.name, "drop_qkey");
    const uint32_t violations = verbs::query_port(responder.context.get()).qkey_viol_cntr;
    a.target.qkey = 1;
    ASSERT_TRUE(a.performs({}));
    EXPECT_TRUE(wrong_qkey.rises());
    EXPECT_EQ(verbs::query_port(responder.context.get()).qkey_viol_cntr, violations + 1);
}

// Anybody can send a datagram, so one must not be able to end the QP.
TEST_F(DatagramRules, OneThatOutgrowsItsReceiveIsACountedDrop)
{
    const Counter drops(responder.name, "drop_receive_too_small");
    b.receive(1, 0, kGrhBytes + 10);
    ASSERT_TRUE(a.performs({.length = 11}));
    EXPECT_TRUE(drops.rises());
    EXPECT_TRUE(b.stays_quiet());
    EXPECT_EQ(b.state(), IBV_QPS_RTS);
}

TEST_F(DatagramRules, OneAboveTheMtuIsALengthError)
{
    EXPECT_TRUE(a.performs({.length = kPage + 1}, IBV_WC_LOC_LEN_ERR));
}

TEST_F(DatagramRules, AnotherPdsAddressHandleIsRefused)
{
    const verbs::Pd pd = verbs::alloc_pd(requester.context.get());
    a.target.ah =
        verbs::create_ah(pd.get(), verbs::path_between(requester.address, responder.address));
    EXPECT_TRUE(a.performs({}, IBV_WC_LOC_QP_OP_ERR));
    a.target.ah.reset();
}

class Membership {
public:
    Membership(const Endpoint &end, const ibv_gid &group) : qp_(end.qp.get()), group_(group)
    {
        verbs::check(ibv_attach_mcast(qp_, &group_, 0), "cannot join a group");
    }
    Membership(const Membership &) = delete;
    Membership &operator=(const Membership &) = delete;
    ~Membership() { EXPECT_EQ(ibv_detach_mcast(qp_, &group_, 0), 0); }

private:
    ibv_qp *qp_;
    ibv_gid group_;
};

class Multicast : public Datagrams {
public:
    static constexpr uint32_t kMulticastQpn = 0xffffff;

    Multicast()
    {
        const bool ipv4 = family() == verbs::Family::kIpv4;
        inet_pton(AF_INET6, ipv4 ? "::ffff:239.1.2.3" : "ff0e::1:2:3", &group);
        a.target.ah = verbs::create_ah(requester.pd.get(),
                                       verbs::path_between(requester.address, {.gid = group}));
        a.target.qpn = kMulticastQpn;
    }

    ibv_gid group{};
};

TEST_F(Multicast, ReachesEachMemberOnceAndNobodyElse)
{
    const Pair second = pair(kDatagrams);
    const Pair outsider = pair(kDatagrams);
    const Membership first_member(b, group);
    const Membership second_member(second.b, group);
    for (const Endpoint *end : {&std::as_const(b), &second.b, &outsider.b}) {
        end->receive(1);
        end->receive(2);
    }
    a.fill(0, 64, 1);
    ASSERT_TRUE(a.performs({}));
    for (const Endpoint *member : {&std::as_const(b), &second.b}) {
        ASSERT_TRUE(member->completes(1));
        EXPECT_TRUE(member->holds(kGrhBytes, 64, 1));
        expect_addresses(*member, requester.address.gid, group);
        EXPECT_TRUE(member->stays_quiet());
    }
    EXPECT_TRUE(outsider.b.stays_quiet());
}

TEST_F(Multicast, StopsWhenAMemberLeaves)
{
    {
        const Membership member(b, group);
        ASSERT_TRUE(delivers(a, b));
    }
    b.receive(2);
    ASSERT_TRUE(a.performs({}));
    EXPECT_TRUE(b.stays_quiet());
    EXPECT_NE(ibv_detach_mcast(b.qp.get(), &group, 0), 0);
}

// The LID means nothing on Ethernet, but the core counts each one as an attachment.
TEST_F(Multicast, AGroupJoinedUnderTwoLidsIsLeftTwice)
{
    {
        const Membership member(b, group);
        ASSERT_EQ(ibv_attach_mcast(b.qp.get(), &group, 1), 0);
    }
    EXPECT_TRUE(delivers(a, b));
    EXPECT_EQ(ibv_detach_mcast(b.qp.get(), &group, 1), 0);
    EXPECT_EQ(ibv_destroy_qp(b.qp.release()), 0);
}

TEST_F(Multicast, IsForDatagramsOnly)
{
    EXPECT_EQ(error_of([&] { const Membership member(pair().b, group); }), EINVAL);
}

// Needs the device's netdev in this process's network namespace.
using MulticastJoin = Multicast;

TEST_F(MulticastJoin, IsAnIpJoinThatEndsWithItsLastMember)
{
    const auto joined = [] {
        return contains(run({"ip", "maddress"}),
                        family() == verbs::Family::kIpv4 ? "239.1.2.3" : "ff0e::1:2:3");
    };
    {
        const Membership first(a, group);
        {
            const Membership second(b, group);
        }
        EXPECT_TRUE(joined());
    }
    EXPECT_FALSE(joined());
}

} // namespace
} // namespace dca::test
