// SPDX-License-Identifier: GPL-2.0
// The limits that the device advertises can be reached, and those of `stats` can be set.
#include <list>

#include "support/fixture.h"
#include "support/reports.h"

namespace dca::test {
namespace {

class Limits : public VerbsTest {
public:
    [[nodiscard]] int creation_error(const Shape &shape) const
    {
        return error_of([&] { const Endpoint end(requester, shape); });
    }

    ibv_device_attr device = verbs::query_device(requester.context.get());
};

// Extremes fills rings of this depth.
TEST_F(Limits, TheDeepestRingsCanBeMade)
{
    const auto depth = static_cast<uint32_t>(device.max_qp_wr);
    const auto [a, b] = pair({.depth = depth, .cq_entries = 1});
    EXPECT_TRUE(delivers(a, b));
    EXPECT_EQ(creation_error({.depth = depth + 1, .cq_entries = 1}), EINVAL);
}

TEST_F(Limits, AreReportedAsTheParametersNowStand)
{
    const Setting fewer = parameter("max_pd", 77);
    EXPECT_EQ(verbs::query_device(requester.context.get()).max_pd, 77);
}

TEST_F(Limits, TheLongestListsWork)
{
    const auto count = static_cast<uint32_t>(device.max_sge);
    const auto [a, b] = pair({.max_sge = count});
    std::vector<ibv_sge> gather;
    std::vector<ibv_sge> scatter;
    for (uint32_t i = 0; i < count; ++i) {
        gather.push_back(a.memory.sge(100 * i, 100));
        scatter.push_back(b.memory.sge(101 * i, 101));
    }
    a.fill(0, 100 * count, 1);
    b.receive(1, scatter);
    ASSERT_TRUE(a.performs({.sges = gather}));
    ASSERT_TRUE(b.completes(1));
    EXPECT_TRUE(b.holds(0, 100 * count, 1));

    gather.resize(device.max_sge_rd);
    b.fill(0, 100 * gather.size(), 2);
    ASSERT_TRUE(a.performs({.opcode = IBV_WR_RDMA_READ, .sges = gather}));
    EXPECT_TRUE(a.holds(0, 100 * gather.size(), 2));
    EXPECT_EQ(creation_error({.max_sge = count + 1}), EINVAL);
}

TEST_F(Limits, TheLongestInlineMessageWorks)
{
    constexpr uint32_t kLongest = 512;
    const auto [a, b] = pair({.max_inline = kLongest});
    a.fill(0, kLongest, 1);
    ASSERT_TRUE(a.performs({.opcode = IBV_WR_RDMA_WRITE,
                            .length = kLongest,
                            .flags = IBV_SEND_SIGNALED | IBV_SEND_INLINE}));
    EXPECT_TRUE(b.holds(0, kLongest, 1));
    EXPECT_EQ(creation_error({.max_inline = kLongest + 1}), EINVAL);
}

TEST_F(Limits, TheReadDepthIsTheModulesParameter)
{
    EXPECT_EQ(device.max_qp_rd_atom, std::stoi(read_file(parameter_path("max_rd_atomic"))));
    EXPECT_EQ(device.max_qp_init_rd_atom, device.max_qp_rd_atom);
    verbs::Connection link = kLink;
    link.read_depth = device.max_qp_rd_atom;
    const auto [a, b] = pair({.depth = 2U * link.read_depth}, link);
    for (uint64_t id = 0; id < 2U * link.read_depth; ++id) {
        a.post({.opcode = IBV_WR_RDMA_READ, .id = id, .length = 3000});
    }
    EXPECT_TRUE(a.completes_all(0, 2U * link.read_depth));
    ++link.read_depth;
    EXPECT_EQ(error_of([&] { (void)pair({}, link); }), EINVAL);
}

TEST_F(Limits, TheLargestCqAndSrqCanBeMade)
{
    EXPECT_EQ(creation_error({.cq_entries = device.max_cqe}), 0);
    EXPECT_EQ(creation_error({.cq_entries = device.max_cqe + 1}), EINVAL);
    const auto srq_error = [&](int depth, int sges) {
        return error_of([&] { verbs::create_srq(requester.pd.get(), depth, sges); });
    };
    EXPECT_EQ(srq_error(device.max_srq_wr, device.max_srq_sge), 0);
    EXPECT_EQ(srq_error(device.max_srq_wr + 1, 1), EINVAL);
    EXPECT_EQ(srq_error(1, device.max_srq_sge + 1), EINVAL);
}

TEST_F(Limits, AMulticastGroupTakesAsManyQpsAsAdvertised)
{
    const ibv_gid group{.raw = {0xff, 0x0e, 1}};
    std::list<Endpoint> members;
    for (int i = 0; i <= device.max_mcast_qp_attach; ++i) {
        ibv_qp *qp = members.emplace_back(requester, Shape{.type = IBV_QPT_UD}).qp.get();
        EXPECT_EQ(ibv_attach_mcast(qp, &group, 0), i < device.max_mcast_qp_attach ? 0 : ENOMEM);
    }
    members.pop_back();
    for (const Endpoint &member : members) {
        EXPECT_EQ(ibv_detach_mcast(member.qp.get(), &group, 0), 0);
    }
}

TEST_F(Limits, OtherTransportsAreRefused)
{
    EXPECT_EQ(creation_error({.type = IBV_QPT_RAW_PACKET}), EOPNOTSUPP);
}

// The connection manager rejects a number that it still remembers.
TEST_F(Limits, QpNumbersAreNotReusedAtOnce)
{
    const uint32_t first = Endpoint(requester).qpn();
    EXPECT_NE(Endpoint(requester).qpn(), first);
}

using Object = std::shared_ptr<void>;

struct Resource {
    const char *name; // its row
    const char *parameter;
    uint64_t headroom;
    Object (*make)(const Node &node);
};

// A QP that holds a page of each ring.
Object busy_qp(const Node &node)
{
    auto end = std::make_shared<Endpoint>(node);
    verbs::connect(end->qp.get(),
                   {.local = node.address, .remote = node.address, .remote_qpn = end->qpn()});
    end->receive(0);
    end->post(Request{});
    EXPECT_TRUE(end->completes(0) && end->completes(0));
    return end;
}

class UsageRow : public VerbsTestWith<Resource> {
public:
    [[nodiscard]] Usage row() const { return reports.stats().at(GetParam().name); }

    // What one of the parameter is in the row. TPTMEM's counts keys, and the row their bytes.
    [[nodiscard]] uint64_t unit() const
    {
        const uint64_t limit = std::stoull(read_file(parameter_path(GetParam().parameter)));
        return limit == 0 ? 1 : row().total / limit;
    }

    Reports reports{requester.name};
    Setting idle = parameter("dca_idle_ms", kNeverDetach);
};

TEST_P(UsageRow, CountsRefusesAndResets)
{
    write_file(reports.path("stats_reset"), "1");
    const Figures before = reports.in_use();
    const uint64_t limit = row().current + GetParam().headroom * unit();
    {
        const Setting setting = parameter(GetParam().parameter, limit / unit());
        std::vector<Object> objects;
        EXPECT_EQ(error_of([&] {
                      while (objects.size() < 100) {
                          objects.push_back(GetParam().make(requester));
                      }
                  }),
                  ENOMEM);
        EXPECT_FALSE(objects.empty());
        const Usage full = row();
        EXPECT_EQ(std::tuple(full.total, full.current, full.max, full.fail),
                  std::tuple(limit, limit, limit, 1U));
    }
    EXPECT_EQ(reports.settle_at(before), before);
    EXPECT_EQ(row().max, limit);

    const Object kept = GetParam().make(requester);
    write_file(reports.path("stats_reset"), "anything\n");
    for (const auto &[name, usage] : reports.stats()) {
        EXPECT_EQ(usage.max, usage.current) << name;
        EXPECT_EQ(usage.fail, 0U) << name;
    }
}

Object one_page(const Node &node)
{
    return std::make_shared<verbs::Region>(node.pd.get(), kPage);
}

// Each joins a group of its own.
Object group_member(const Node &node)
{
    auto end = std::make_shared<Endpoint>(node, Shape{.type = IBV_QPT_UD});
    const ibv_gid group{.raw = {0xff, 0x0e, static_cast<uint8_t>(end->qpn())}};
    verbs::check(ibv_attach_mcast(end->qp.get(), &group, 0), "cannot join a group");
    return {end.get(), [end, group](void *) { ibv_detach_mcast(end->qp.get(), &group, 0); }};
}

Object small_cq(const Node &node)
{
    verbs::Cq cq = verbs::create_cq(node.context.get(), 4);
    ibv_wc none{};
    EXPECT_EQ(ibv_poll_cq(cq.get(), 1, &none), 0);
    return cq;
}

const std::array kResources{
    Resource{"PDID", "max_pd", 3,
             [](const Node &node) -> Object { return verbs::alloc_pd(node.context.get()); }},
    Resource{"QID", "max_qid", 4, busy_qp},
    Resource{"SRQS", "max_srq", 3,
             [](const Node &node) -> Object { return verbs::create_srq(node.pd.get(), 4); }},
    Resource{"TPTMEM", "max_mr", 3, one_page},
    Resource{"PBLMEM", "max_pbl_size", 3 * sizeof(void *), one_page},
    Resource{"RQTMEM", "max_rq_size", 3 * kPage, busy_qp},
    Resource{"OCQPMEM", "max_sq_size", 3 * kPage, busy_qp},
    Resource{"QP", "max_qp", 3, busy_qp},
    Resource{"CQ", "max_cq", 3, small_cq},
    Resource{"MCG", "max_mcg", 3, group_member},
    Resource{"CQMEM", "max_cq_size", 3 * kPage, small_cq},
    Resource{"PINMEM", "max_pin_size", 3 * kPage, one_page},
    Resource{"AH", "max_ah", 3, [](const Node &node) -> Object {
                 return verbs::create_ah(node.pd.get(),
                                         verbs::path_between(node.address, node.address));
             }}};

INSTANTIATE_TEST_SUITE_P(Stats, UsageRow, testing::ValuesIn(kResources), ByName());

using PackedUsage = VerbsTest;

TEST_F(PackedUsage, AtItsLimitLeavesPagesAttached)
{
    const Reports reports(requester.name);
    write_file(reports.path("stats_reset"), "1");
    const Setting idle = parameter("dca_idle_ms", 1);
    const auto [a, b] = pair();
    {
        const Setting limit = parameter("max_pack_size", 1);
        a.receive(1);
        EXPECT_TRUE(eventually([&] { return reports.stats().at("PACKMEM").fail > 0; }));
        EXPECT_NE(reports.qp_state(a.qpn()), "detached");
    }
    EXPECT_TRUE(reports.detaches(a.qpn()));
    EXPECT_GT(reports.stats().at("PACKMEM").current, 0U);
    EXPECT_TRUE(b.performs({}));
    EXPECT_TRUE(a.completes(1));
}

} // namespace
} // namespace dca::test
