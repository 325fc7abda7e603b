// SPDX-License-Identifier: GPL-2.0
// Port and QP counters, the driver's detail in `rdma resource`, and reading all of it under churn.
#include "support/fixture.h"
#include "support/reports.h"

namespace dca::test {
namespace {

class Counters : public VerbsTest {
public:
    [[nodiscard]] static uint64_t of(const Endpoint &end, const char *name)
    {
        return std::stoull(Reports(end.node->name).qp_row("qp_counters", end.qpn()).at(name));
    }
};

TEST_F(Counters, CountPacketsBytesAndRequests)
{
    const auto [a, b] = pair();
    const Counter sent(requester.name, "tx_bytes");
    const Counter received(responder.name, "rx_bytes");
    const Counter packets(responder.name, "rx_pkts");
    for (uint64_t id = 0; id < 5; ++id) {
        b.receive(id);
        ASSERT_TRUE(a.performs({.length = 3 * 1024}));
    }
    EXPECT_EQ(of(a, "send_wrs"), 5U);
    EXPECT_EQ(of(b, "recv_wrs"), 5U);
    EXPECT_EQ(of(a, "tx_pkts"), 15U);
    EXPECT_EQ(of(b, "rx_pkts"), 15U);
    EXPECT_EQ(of(b, "tx_pkts"), of(a, "rx_pkts"));
    EXPECT_EQ(of(a, "tx_bytes"), of(b, "rx_bytes"));
    EXPECT_GE(of(a, "tx_bytes"), 15U * 1024);
    EXPECT_LT(of(a, "tx_bytes"), 15U * 1150);
    EXPECT_EQ(of(a, "retransmits") + of(a, "errors"), 0U);
    EXPECT_GE(sent.rise(), of(a, "tx_bytes"));
    EXPECT_GE(received.rise(), of(b, "rx_bytes"));
    EXPECT_GE(packets.rise(), 15U);
}

TEST_F(Counters, CountTimeOuts)
{
    auto [a, b] = pair({}, {.timeout = 10, .retry_count = 3});
    b.qp.reset();
    const Counter timeouts(requester.name, "timeouts");
    const Counter retransmits(requester.name, "retransmits");
    const Counter strays(responder.name, "drop_no_qp");
    ASSERT_TRUE(a.performs({}, IBV_WC_RETRY_EXC_ERR));
    EXPECT_EQ(std::tuple(of(a, "timeouts"), of(a, "retransmits"), of(a, "errors")),
              std::tuple(4U, 3U, 1U));
    EXPECT_EQ(std::tuple(timeouts.rise(), retransmits.rise(), strays.rise()),
              std::tuple(4U, 3U, 4U));
}

TEST_F(Counters, CountEachKindOfNakAtBothEnds)
{
    const auto provoke = [&](const std::string &kind, uint64_t naks,
                             const std::function<void(Pair &)> &prepare) {
        verbs::Connection link = kLink;
        link.rnr_retry = 2;
        Pair ends = pair({}, link);
        const Counter sent(responder.name, "tx_nak_" + kind);
        const Counter received(requester.name, "rx_nak_" + kind);
        prepare(ends);
        ends.a.post({.opcode = kind == "remote_access" ? IBV_WR_RDMA_WRITE : IBV_WR_SEND});
        EXPECT_NE(ends.a.next().status, IBV_WC_SUCCESS);
        EXPECT_EQ(std::tuple(sent.rise(), received.rise()), std::tuple(naks, naks)) << kind;
        EXPECT_EQ(of(ends.a, "rnr_naks"), kind == "rnr" ? naks : 0);
    };
    provoke("rnr", 3, [](Pair &) {});
    provoke("remote_access", 1, [](Pair &ends) { ends.a.target.rkey = 0; });
    provoke("invalid_request", 1, [](Pair &ends) { ends.b.receive(0, 0, 1); });
    provoke("remote_operation", 1, [](Pair &ends) { ends.b.receive(0, {{0, 64, 0}}); });
}

TEST_F(Counters, CountEachCqThatOverrunsOnce)
{
    const Counter overruns(requester.name, "cq_overruns");
    for (uint64_t earlier = 0; earlier < 2; ++earlier) {
        const auto [a, b] = pair({.cq_entries = 4});
        const auto capacity = static_cast<uint64_t>(a.cq->cqe);
        for (uint64_t id = 0; id < capacity; ++id) {
            a.receive(id);
            ASSERT_TRUE(b.performs({}));
        }
        EXPECT_EQ(overruns.rise(), earlier) << "a CQ that is only full";

        // The WRITE's completion is lost first, and then that of the receive, as it is flushed.
        a.receive(capacity);
        a.post({.opcode = IBV_WR_RDMA_WRITE});
        ASSERT_TRUE(requester.raises(IBV_EVENT_CQ_ERR));
        ASSERT_TRUE(requester.raises(IBV_EVENT_QP_FATAL));
        EXPECT_FALSE(requester.event(kMoment));
        EXPECT_TRUE(a.completes_all(0, capacity));
        EXPECT_TRUE(a.stays_quiet());
        EXPECT_EQ(overruns.rise(), earlier + 1);
    }
}

class Listings : public VerbsTest {
public:
    // What `rdma resource` prints for the object whose `key` is `number`.
    [[nodiscard]] std::string show(const char *option, const char *kind, const char *key,
                                   uint32_t number) const
    {
        const bool by_link = kind == std::string("qp");
        return run({"rdma", option, "resource", "show", kind, by_link ? "link" : "dev",
                    requester.name + (by_link ? "/1" : ""), key, std::to_string(number)});
    }

    Reports reports{requester.name};
};

TEST_F(Listings, RdmaShowsTheDriversDetail)
{
    const auto [a, b] = pair();
    const std::string qp = show("-dd", "qp", "lqpn", a.qpn());
    EXPECT_TRUE(contains(qp, "rqpn " + std::to_string(b.qpn()) + " type RC state RTS")) << qp;
    EXPECT_TRUE(contains(qp, "path_mtu 1024")) << qp;
    for (const char *kind : {"cq", "mr"}) {
        EXPECT_GT(show("-dd", kind, "pid", getpid()).size(),
                  show("-d", kind, "pid", getpid()).size())
            << kind;
    }
}

TEST_F(Listings, CanBeReadWhileQpsAndProcessesComeAndGo)
{
    const Figures before = reports.in_use();
    {
        const Setting idle = parameter("dca_idle_ms", 1);
        Child processes([] {
            for (;;) {
                Child program([] {
                    const Node node(requester_name());
                    const Pair ends = connected(node, node);
                    EXPECT_TRUE(delivers(ends.a, ends.b));
                });
                ASSERT_EQ(program.wait(), 0);
            }
        });
        const Background qps([&] {
            const Pair ends = pair();
            ASSERT_TRUE(delivers(ends.a, ends.b));
        });
        const Background reader([&] {
            for (const Row &pool : reports.table("dca/pool")) {
                for (const char *file : {"/mstats", "/qp"}) {
                    // The process may have gone since it was listed.
                    const int error =
                        error_of([&] { read_file(reports.path("dca/" + pool.at("PID") + file)); });
                    EXPECT_TRUE(error == 0 || error == ENOENT || error == EIO) << error;
                }
            }
            EXPECT_FALSE(reports.table("dca/qp").empty());
            EXPECT_FALSE(reports.table("qp_counters").empty());
            EXPECT_FALSE(reports.stats().empty());
        });
        EXPECT_TRUE(qps.advances(40));
        EXPECT_TRUE(reader.advances(40));
    }
    EXPECT_EQ(reports.settle_at(before), before);
}

TEST_F(Listings, NameEachOfManyQpsOnce)
{
    const Endpoint model(requester);
    std::map<std::string, verbs::Qp> qps;
    for (int i = 0; i < 500; ++i) {
        verbs::Qp qp = verbs::create_qp(requester.pd.get(), {.send_cq = model.cq.get()});
        const std::string qpn = std::to_string(qp->qp_num);
        qps[qpn] = std::move(qp);
    }
    for (const char *file : {"dca/qp", "qp_counters"}) {
        std::map<std::string, int> listed;
        for (const Row &row : reports.table(file)) {
            ++listed[row.at("QPN")];
        }
        for (const auto &[qpn, qp] : qps) {
            ASSERT_EQ(listed[qpn], 1) << file << ", QP " << qpn;
        }
    }
}

} // namespace
} // namespace dca::test
