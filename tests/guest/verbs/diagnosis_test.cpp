// SPDX-License-Identifier: GPL-2.0
// Each cause is provoked for real, and `why` or `stuck` must name it. The same answers are due on
// one device and across a wire between two, where a NAK carries no reason.
#include <arpa/inet.h>
#include <unistd.h>

#include "support/answers.h"
#include "support/reports.h"

namespace dca::test {
namespace {

constexpr uint64_t kId = 42;
constexpr Request kWrite{.opcode = IBV_WR_RDMA_WRITE, .id = kId};

std::string why(const Endpoint &end)
{
    return tool(end.node->name, {"why", number(end)});
}

class Diagnosis : public VerbsTest {
public:
    // Brings `a` up against `b`, which is left as it is, after `spoil` has had its say.
    void misconnect(const std::function<void(verbs::Connection &)> &spoil)
    {
        a.move_to(IBV_QPS_RESET);
        verbs::Connection link = link_to(b.qpn());
        link.retry_count = 1;
        link.timeout = kShortTimeout;
        spoil(link);
        verbs::connect(a.qp.get(), link);
    }

    // ib_core wants a route and a neighbour before it lets a QP connect. This neighbour is deaf.
    void connect_to_nobody(uint8_t timeout = kShortTimeout)
    {
        run({"ip", "route", "replace", kNobody, "dev", netdev()});
        run({"ip", "neighbour", "replace", kNobody, "lladdr", "02:00:00:00:00:99", "dev",
             netdev()});
        misconnect([&](verbs::Connection &link) {
            link.local = verbs::find_address(requester.context.get(), verbs::Family::kIpv6);
            link.timeout = timeout;
            inet_pton(AF_INET6, kNobody, link.remote.gid.raw);
        });
    }

    [[nodiscard]] std::string netdev() const
    {
        const std::string line =
            read_file("/sys/class/infiniband/" + requester.name + "/ports/1/gid_attrs/ndevs/0");
        return line.substr(0, line.find('\n'));
    }

    static constexpr const char *kNobody = "2001:db8::1";
    static constexpr uint8_t kShortTimeout = 14;

    Pair ends = pair();
    Endpoint &a = ends.a;
    Endpoint &b = ends.b;
};

class Why : public Diagnosis {
public:
    void expect_refusal(const std::string &reason, const Request &request = kWrite,
                        ibv_wc_status status = IBV_WC_REM_ACCESS_ERR)
    {
        ASSERT_TRUE(a.performs(request, status));
        EXPECT_TRUE(says(why(a), {a.node->name + " QP " + number(a) + ", verbs-test (pid " +
                                      std::to_string(getpid()) + "): ",
                                  "wr_id 42 was refused by QP " + number(b), ":\n  " + reason}));
    }

    void expect_silence(const std::string &reason)
    {
        ASSERT_TRUE(a.performs(kWrite, IBV_WC_RETRY_EXC_ERR));
        EXPECT_TRUE(says(why(a), {"RDMA WRITE wr_id 42 got no answer in 2 tries:\n", reason}));
    }

    [[nodiscard]] std::string rkey() const { return "rkey " + hex(a.target.rkey); }
};

TEST_F(Why, UnknownKey)
{
    a.target.rkey ^= 0x00550000U;
    expect_refusal(rkey() + " is unknown");
}

TEST_F(Why, DeregisteredKey)
{
    a.aim_at(verbs::Region(responder.pd.get(), kPage));
    expect_refusal(rkey() + " has been deregistered");
}

TEST_F(Why, KeyOfAnotherPd)
{
    const verbs::Pd pd = verbs::alloc_pd(responder.context.get());
    const verbs::Region region(pd.get(), kPage);
    a.aim_at(region);
    expect_refusal(rkey() + " belongs to another protection domain");
}

TEST_F(Why, RegionWithoutThePermission)
{
    const verbs::Region region(responder.pd.get(), kPage, IBV_ACCESS_REMOTE_READ);
    a.aim_at(region);
    expect_refusal(rkey() + " lacks REMOTE_WRITE; it allows REMOTE_READ");
}

TEST_F(Why, QpWithoutThePermission)
{
    ibv_qp_attr attr{};
    attr.qp_access_flags = IBV_ACCESS_REMOTE_READ;
    ASSERT_EQ(ibv_modify_qp(b.qp.get(), &attr, IBV_QP_ACCESS_FLAGS), 0);
    expect_refusal("the responding QP lacks REMOTE_WRITE", kWrite, IBV_WC_REM_INV_REQ_ERR);
}

TEST_F(Why, PastTheEnd)
{
    const verbs::Region region(responder.pd.get(), kPage);
    a.aim_at(region);
    a.target.address += kPage - 6;
    expect_refusal(rkey() + " covers 4096 bytes, and the request ends 58 bytes past it");
    EXPECT_TRUE(says(why(b), {"it refused the RDMA WRITE from QP " + number(a), "58 bytes past"}));
}

TEST_F(Why, BeforeTheStart)
{
    a.target.address -= 8;
    expect_refusal(rkey() + " covers 16384 bytes, and the request starts 8 bytes before it",
                   {.opcode = IBV_WR_RDMA_READ, .id = kId});
}

TEST_F(Why, BadLocalKey)
{
    const ibv_sge stale = verbs::Region(requester.pd.get(), kPage).sge(0, 8);
    ASSERT_TRUE(a.performs({.id = kId, .sges = {stale}}, IBV_WC_LOC_PROT_ERR));
    EXPECT_TRUE(
        says(why(a), {"SEND wr_id 42 failed:\n  lkey " + hex(stale.lkey) + " has been deregistered",
                      "with status LOC_PROT_ERR"}));
}

TEST_F(Why, ReceiveTooSmall)
{
    b.receive(7, 0, 10);
    expect_refusal("the receive holds 10 bytes, and the message needs ", {.id = kId},
                   IBV_WC_REM_INV_REQ_ERR);
    EXPECT_TRUE(says(why(b), {"receive wr_id 7 could not take the SEND", "needs at least 64"}));
}

TEST_F(Why, DatagramReceiveWithoutRoomForTheGrh)
{
    const Pair datagrams = pair({.type = IBV_QPT_UD});
    const Counter drops(responder.name, "drop_receive_too_small");
    datagrams.b.receive(7, 0, 64);
    ASSERT_TRUE(datagrams.a.performs({}));
    ASSERT_TRUE(drops.rises());
    EXPECT_TRUE(says(why(datagrams.b), {"holds 64 bytes, and the message needs 104, with the 40"}));
}

TEST_F(Why, RnrRetriesSpent)
{
    misconnect([](verbs::Connection &link) {
        link.rnr_retry = 2;
        link.timeout = kAckTimeout;
    });
    ASSERT_TRUE(a.performs({.id = kId}, IBV_WC_RNR_RETRY_EXC_ERR));
    EXPECT_TRUE(says(why(a), {"SEND wr_id 42 failed:\n  QP " + number(b),
                              "had no receive posted, and the RNR retries are spent: "
                              "rnr_retry is 2"}));
}

TEST_F(Why, PsnAhead)
{
    misconnect([](verbs::Connection &link) { link.send_psn = 900; });
    expect_silence("expects PSN 100, and this QP sends PSN 900");
}

TEST_F(Why, PsnBehind)
{
    misconnect([](verbs::Connection &link) { link.send_psn = 7; });
    expect_silence("expects PSN 100, and this QP sends PSN 7");
}

TEST_F(Why, NoSuchQpn)
{
    misconnect([](verbs::Connection &link) { link.remote_qpn = 999'999; });
    expect_silence("there is no QP 999999");
}

TEST_F(Why, PeerThatIsNotReady)
{
    b.move_to(IBV_QPS_RESET);
    misconnect([](verbs::Connection &) {});
    expect_silence("and takes no packets");
}

TEST_F(Why, PeerWithNoRoute)
{
    connect_to_nobody();
    run({"ip", "route", "delete", kNobody});
    expect_silence("2001:db8::1 is unreachable: there is no route");
}

TEST_F(Why, AddressThatNobodyHas)
{
    connect_to_nobody();
    expect_silence("at 2001:db8::1 has never answered: the host is unreachable");
}

TEST_F(Why, ReadBetweenDifferentPathMtus)
{
    misconnect([](verbs::Connection &link) {
        link.mtu = IBV_MTU_512;
        link.timeout = kAckTimeout;
    });
    ASSERT_TRUE(a.performs({.opcode = IBV_WR_RDMA_READ, .length = 512}));
    ASSERT_TRUE(a.performs({.opcode = IBV_WR_RDMA_READ, .length = 3000}, IBV_WC_BAD_RESP_ERR));
    const std::string answer = why(a);
    EXPECT_TRUE(says(answer, {"MTU"}));
    EXPECT_TRUE(contains(answer, "512") && contains(answer, "1024")) << answer;
}

TEST_F(Why, FailureThatManyDisconnectsFollow)
{
    a.target.rkey ^= 1U;
    ASSERT_TRUE(a.performs(kWrite, IBV_WC_REM_ACCESS_ERR));
    const std::string failed = number(a);
    a.qp.reset();
    const Endpoint healthy(requester);
    for (int round = 0; round < 1100; ++round) {
        healthy.move_to(IBV_QPS_RESET);
        verbs::connect(healthy.qp.get(), link_to(b.qpn()));
        healthy.move_to(IBV_QPS_ERR);
    }
    EXPECT_TRUE(says(tool(requester.name, {"why", failed}), {"RDMA WRITE wr_id 42 was refused"}));
}

TEST_F(Why, CqOverrun)
{
    const Pair small = pair({.cq_entries = 3});
    for (uint64_t id = 0; id < 4; ++id) {
        small.a.post({.opcode = IBV_WR_RDMA_WRITE, .id = id});
    }
    ASSERT_TRUE(requester.raises(IBV_EVENT_QP_FATAL));
    EXPECT_TRUE(says(why(small.a), {"the completion of wr_id 3 was lost:\n  CQ ",
                                    " overran: it holds 3 completions"}));
}

TEST_F(Why, CqOverrunAtTheResponder)
{
    const Pair small = pair({.cq_entries = 3});
    for (uint64_t id = 0; id < 3; ++id) {
        small.b.receive(id);
        ASSERT_TRUE(small.a.performs({}));
    }
    small.b.receive(3);
    small.a.post({});
    ASSERT_NE(small.a.next().status, IBV_WC_SUCCESS);
    EXPECT_TRUE(says(why(small.a), {" overran: it holds 3 completions"}));
}

TEST_F(Why, FlushThatWasAskedFor)
{
    b.receive(1);
    b.receive(2);
    b.move_to(IBV_QPS_ERR);
    EXPECT_TRUE(says(why(b), {"the program moved it to the error state:\n  that is no error; it "
                              "flushed 0 sends and 2 receives"}));
}

TEST_F(Why, HealthyQp)
{
    ASSERT_TRUE(a.performs(kWrite));
    EXPECT_EQ(why(a), "No failure of QP " + number(a) + " is on record.\n");
}

TEST_F(Why, ProgramThatHasGone)
{
    Child child([] {
        const Node first(requester_name(), family());
        const Node second(responder_name(), family());
        Pair own = connected(first, second);
        own.a.target.rkey ^= 1U;
        ASSERT_TRUE(own.a.performs(kWrite, IBV_WC_REM_ACCESS_ERR));
    });
    const std::string pid = std::to_string(child.pid());
    ASSERT_EQ(child.wait(), 0);

    // The two sides of one refusal are told once.
    const std::string answer = run({"rdma-dca-stat", "why", "--pid", pid, "--comm", "verbs-test"});
    EXPECT_TRUE(says(
        answer, {"verbs-test (pid " + pid + ", exited): RDMA WRITE wr_id 42 was ", "is unknown"}));
    EXPECT_EQ(occurrences(answer, "verbs-test"), 1U) << answer;
}

class Stuck : public Diagnosis {
public:
    [[nodiscard]] std::string stuck(const char *patience = "50ms") const
    {
        return tool(requester.name, {"stuck", "--for", patience, "-p", std::to_string(getpid())});
    }

    [[nodiscard]] testing::AssertionResult comes_to_say(const Words &parts) const
    {
        std::string answer;
        eventually([&] { return bool(says(answer = stuck(), parts)); });
        return says(answer, parts);
    }

    [[nodiscard]] testing::AssertionResult all_is_well() const
    {
        return says(stuck("0"), {"Nothing has waited"});
    }
};

TEST_F(Stuck, EndlessRnr)
{
    misconnect([](verbs::Connection &link) { link.timeout = 0; });
    a.post({.id = 7});
    EXPECT_TRUE(comes_to_say({"QP " + number(a), "SEND wr_id 7 has waited ", "QP " + number(b),
                              "has no receive posted, and rnr_retry is 7, so it will wait for "
                              "ever"}));
    EXPECT_TRUE(says(stuck("10m"), {"Nothing has waited"}));

    b.receive(1);
    ASSERT_TRUE(a.completes(7));
    ASSERT_TRUE(b.completes(1));
    EXPECT_TRUE(all_is_well());
}

TEST_F(Stuck, SendsThatFinishedUnsignalled)
{
    a.post({.opcode = IBV_WR_RDMA_WRITE, .flags = 0});
    a.post({.opcode = IBV_WR_RDMA_WRITE, .flags = 0});
    EXPECT_TRUE(comes_to_say({"QP " + number(a), "2 sends finished unsignalled"}));

    ASSERT_TRUE(a.performs(kWrite));
    EXPECT_TRUE(all_is_well());
}

TEST_F(Stuck, CqThatNobodyPolls)
{
    a.post(kWrite);
    a.post(kWrite);
    EXPECT_TRUE(comes_to_say({" CQ ", "nobody has polled it for ", "it holds 2 completions"}));

    ASSERT_TRUE(a.completes(kId));
    ASSERT_TRUE(a.completes(kId));
    EXPECT_TRUE(all_is_well());
}

TEST_F(Stuck, SendsBehindAFullCq)
{
    const Pair small = pair({.depth = 3, .cq_entries = 3});
    for (uint64_t id = 0; id < 5; ++id) {
        small.a.post({.opcode = IBV_WR_RDMA_WRITE, .id = id});
        ASSERT_TRUE(id != 2 || comes_to_say({"it holds 3 completions"}));
    }
    EXPECT_TRUE(comes_to_say({"QP " + number(small.a), "2 requests cannot complete", " is full"}));

    ASSERT_TRUE(small.a.completes_all(0, 5));
    EXPECT_TRUE(all_is_well());
}

TEST_F(Stuck, SilentPeer)
{
    connect_to_nobody(0);
    a.post(kWrite);
    EXPECT_TRUE(comes_to_say({"RDMA WRITE wr_id 42 has waited ", "has never answered",
                              "timeout is 0, so it will wait for ever"}));
}

TEST_F(Stuck, SendInADrainedQp)
{
    a.move_to(IBV_QPS_SQD);
    a.post(kWrite);
    EXPECT_TRUE(comes_to_say({"RDMA WRITE wr_id 42 has not been sent", "in SQD"}));
}

} // namespace
} // namespace dca::test
