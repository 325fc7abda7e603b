// SPDX-License-Identifier: GPL-2.0
// Dumps and snapshots show what the test itself put there.
#include <fcntl.h>

#include "support/answers.h"
#include "support/reports.h"

namespace dca::test {
namespace {

class Dumps : public VerbsTest {
public:
    [[nodiscard]] std::string dump(Words arguments) const
    {
        arguments.insert(arguments.begin(), "dump");
        return tool(requester.name, arguments);
    }

    [[nodiscard]] std::string reply_to(const std::string &key) const
    {
        const Descriptor file(open(reports.path("dump").c_str(), O_RDWR), "open");
        std::string reply;
        std::string page(kPage, 0);
        ssize_t size = write(file.get(), key.data(), key.size());
        while (size > 0 && (size = read(file.get(), page.data(), page.size())) > 0) {
            reply.append(page, 0, static_cast<size_t>(size));
        }
        verbs::check(size < 0 ? errno : 0, "dump");
        return reply;
    }

    Reports reports{requester.name};
};

TEST_F(Dumps, FollowAQpToItsRingsAndItsCq)
{
    const Pair ends = pair({.max_sge = 2});
    const Endpoint &a = ends.a;
    a.post({.opcode = IBV_WR_RDMA_WRITE, .id = 5});
    a.post({.id = 6, .sges = {a.memory.sge(0, 10), a.memory.sge(100, 20)}});
    a.post({.opcode = IBV_WR_RDMA_READ, .id = 7, .remote_offset = 8});
    a.receive(8);

    EXPECT_TRUE(
        says(dump({"FULL_QPC", number(a)}),
             {"FULL_QPC, qpn " + number(a), "verbs-test", "RC", "RTS", "SND_BUFF",
              "slot 1  pending  wr_id 6  SEND  flags SIGNALED  length 30",
              "addr " + hex(a.memory.address(100)) + "  length 20  lkey " + hex(a.memory.lkey()),
              "wr_id 7  RDMA_READ",
              "remote_addr " + hex(a.target.address + 8) + "  rkey " + hex(a.target.rkey),
              "RCV_BUFF", "wr_id 8", "FULL_CQC", "CQ_BUFF", "wr_id 5  RDMA_WRITE  SUCCESS"}));
}

TEST_F(Dumps, ReadADetachedRingAndLeaveItDetached)
{
    const Setting idle = parameter("dca_idle_ms", kDetachAtOnce);
    const Pair ends = pair();
    for (uint64_t id = 100; id < 110; ++id) {
        ends.a.receive(id);
    }
    ASSERT_TRUE(reports.detaches(ends.a.qpn()));

    const Counter attaches(requester.name, "dca_attach");
    const std::string text = dump({"FULL_QPC", number(ends.a)});
    EXPECT_TRUE(
        says(text, {"RCV_BUFF", "slot 0  pending  wr_id 100", "slot 9  pending  wr_id 109"}));
    EXPECT_EQ(occurrences(dump({"SND_BUFF", number(ends.a), "--slots", "999"}), "slot "), 32U);
    EXPECT_EQ(attaches.rise(), 0U);
    EXPECT_TRUE(delivers(ends.a, ends.b));
}

TEST_F(Dumps, ShowEachHalfAndTheRespondersResources)
{
    const Pair ends = pair();
    ends.b.word() = 0x77;
    ASSERT_TRUE(ends.a.performs({.opcode = IBV_WR_ATOMIC_FETCH_AND_ADD, .length = 8}));

    EXPECT_TRUE(says(dump({"-j", "HW_SQPC", number(ends.a)}), {"\"next_psn\":101,"}));
    EXPECT_TRUE(says(dump({"-j", "HW_RQPC", number(ends.b)}), {"\"expected_psn\":101,\"msn\":1,"}));
    EXPECT_TRUE(says(dump({"RDB", number(ends.b)}), {"FETCH_ADD  psn 100", "original 0x77"}));
}

TEST_F(Dumps, ShowAnSrqAndItsEvent)
{
    const verbs::Srq srq = verbs::create_srq(requester.pd.get(), 8);
    Endpoint a(requester, {.srq = srq.get()});
    Endpoint b(responder);
    connect(a, b);
    a.receive(1);
    a.receive(2);
    ibv_srq_attr limit{.srq_limit = 2};
    ASSERT_EQ(ibv_modify_srq(srq.get(), &limit, IBV_SRQ_LIMIT), 0);
    ASSERT_TRUE(b.performs({}));

    EXPECT_TRUE(says(dump({"FULL_QPC", number(a)}),
                     {"FULL_SRQC, srqn", "SRQ_BUFF, srqn", "slot 1  pending  wr_id 2"}));
    EXPECT_TRUE(
        says(dump({"FULL_EQC"}), {"EQ_BUFF", "SRQ_LIMIT_REACHED",
                                  "pid " + std::to_string(getpid()) + "  comm verbs-test"}));
}

TEST_F(Dumps, HashARemoteAddressOfTheKernel)
{
    Pair ends = pair();
    ends.a.target.address = 0xffff888012345678;
    ends.a.post({});
    ends.a.post({.opcode = IBV_WR_RDMA_READ});
    const std::string text = dump({"SND_BUFF", number(ends.a)});
    EXPECT_TRUE(says(text, {"RDMA_READ", "remote_addr 0x"}));
    EXPECT_FALSE(contains(text, "0xffff8880")) << text;
}

TEST_F(Dumps, ShowAKey)
{
    const verbs::Region region(requester.pd.get(), 5000, IBV_ACCESS_REMOTE_READ);
    EXPECT_TRUE(says(dump({"-j", "MKEY", hex(region.rkey())}),
                     {"\"kind\":\"USER\"", "\"iova\":" + std::to_string(region.address()) +
                                               ",\"length\":5000,\"access\":\"REMOTE_READ\""}));
}

class Snapshots : public Dumps {
public:
    [[nodiscard]] Setting level(const char *value) const
    {
        return {reports.path("snapshot_level"), value};
    }

    // The table of what a process of its own leaves behind.
    [[nodiscard]] std::string left_by(const std::function<void(const Node &)> &body) const
    {
        Child child([&] { body(Node(requester_name(), family())); });
        const std::string pid = std::to_string(child.pid());
        EXPECT_EQ(child.wait(), 0);
        return tool(requester.name, {"snapshots", "--pid", pid});
    }

    static void use_an_srq(const Node &node, bool spoil)
    {
        const verbs::Srq srq = verbs::create_srq(node.pd.get(), 8);
        Pair ends = connected(node, node, {.srq = srq.get()});
        ends.a.target.address -= spoil ? 1 : 0;
        ASSERT_TRUE(ends.a.performs({.opcode = IBV_WR_RDMA_WRITE},
                                    spoil ? IBV_WC_REM_ACCESS_ERR : IBV_WC_SUCCESS));
    }

    static void succeed(const Node &node) { use_an_srq(node, false); }
    static void fail(const Node &node) { use_an_srq(node, true); }

    const std::string none = "There are no snapshots.\n";
};

TEST_F(Snapshots, AreOfErrorsByDefault)
{
    EXPECT_EQ(read_file(reports.path("snapshot_level")), "1\n");
    EXPECT_EQ(left_by(succeed), none);

    const std::string table = left_by(fail);
    EXPECT_TRUE(says(table, {" qp ", "error", "RC ERR, KEY_BOUNDS", " cq ", "related", " srq ",
                             " mr ", "16384 bytes", " qp ", "destroy"}));
    EXPECT_EQ(occurrences(table, " error "), 2U) << table;
    EXPECT_EQ(occurrences(table, " destroy "), 2U) << table;
}

TEST_F(Snapshots, AtLevel0AreNotTakenThoughALiveQpKnowsItsFault)
{
    const Setting off = level("0");
    EXPECT_EQ(left_by(fail), none);

    Pair ends = pair();
    ends.a.target.rkey ^= 1U;
    ASSERT_TRUE(ends.a.performs({.opcode = IBV_WR_RDMA_WRITE}, IBV_WC_REM_ACCESS_ERR));
    EXPECT_TRUE(says(tool(requester.name, {"why", number(ends.a)}), {"is unknown"}));
}

TEST_F(Snapshots, AtLevel2AreOfEveryObject)
{
    const Setting all = level("2");
    const std::string table = left_by(succeed);
    for (const char *kind : {" qp ", " cq ", " mr "}) {
        EXPECT_EQ(occurrences(table, kind), 2U) << table;
    }
    EXPECT_EQ(occurrences(table, " srq "), 1U) << table;
}

TEST_F(Snapshots, KeepTheLatest1024OldestFirst)
{
    const Setting all = level("2");
    const verbs::Region region(requester.pd.get(), kPage);
    for (size_t length = 1; length <= 1030; ++length) {
        const verbs::Mr mr(ibv_reg_mr(requester.pd.get(), region.bytes().data(), length, 0));
    }

    const std::string table = tool(requester.name, {"snapshots", "--object", "mr"});
    EXPECT_EQ(occurrences(table, " mr "), 1024U);
    EXPECT_TRUE(says(table, {" 7 bytes", " 8 bytes", " 1030 bytes"}));
    EXPECT_FALSE(contains(table, " 6 bytes"));
}

TEST_F(Snapshots, IncludeALocalPeerThatHasNotFailed)
{
    verbs::Connection link = kLink;
    link.rnr_retry = 0;
    const Pair ends = pair({}, link);
    ASSERT_TRUE(ends.a.performs({}, IBV_WC_RNR_RETRY_EXC_ERR));
    EXPECT_TRUE(says(tool(requester.name, {"snapshots", "-j", "--qp", number(ends.b)}),
                     {"\"reason\":\"RELATED\"", "\"state\":\"RTS\"", "\"rq_pending\":0,"}));
}

using DumpChurn = Snapshots;

TEST_F(DumpChurn, EveryReplyIsWholeWhileQpsFailAndGo)
{
    const std::string terminate("\x08\0\0\0\x09\0\0\0", 8);
    const Setting all = level("2");
    const Pair steady = pair();
    const Background traffic([&] { ASSERT_TRUE(delivers(steady.a, steady.b)); });
    const Background churn([&] { fail(requester); });

    for (int round = 0; round < 10; ++round) {
        for (const char *key :
             {"FULL_QPC 0 0 all", "FULL_CQC 0 0 all", "FULL_SRQC 0 0 all", "MKEY 0 0 all",
              "HW_SQPC 0 0 all", "HW_RQPC 0 0 all", "SND_BUFF 2 0 all all", "RCV_BUFF 2 0 all",
              "SRQ_BUFF 0 0 all all", "CQ_BUFF 0 0 all 9", "RDB 0 0 all", "EQ_BUFF", "SNAPSHOTS"}) {
            EXPECT_TRUE(reply_to(key).ends_with(terminate)) << key;
        }
        ASSERT_TRUE(traffic.advances(1));
        ASSERT_TRUE(churn.advances(1));
    }
}

} // namespace
} // namespace dca::test
