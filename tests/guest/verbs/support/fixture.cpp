// SPDX-License-Identifier: GPL-2.0
#include "support/fixture.h"

namespace dca::test {
namespace {

void aim(Endpoint &from, const Endpoint &to)
{
    from.aim_at(to.memory);
    from.target.qpn = to.qpn();
    if (from.qp->qp_type == IBV_QPT_UD) {
        from.target.ah = verbs::create_ah(
            from.node->pd.get(), verbs::path_between(from.node->address, to.node->address));
    }
}

} // namespace

std::string requester_name()
{
    return environment("DCA_TEST_REQUESTER", "dca0");
}

std::string responder_name()
{
    return environment("DCA_TEST_RESPONDER", requester_name().c_str());
}

verbs::Family family()
{
    const std::string name = environment("DCA_TEST_FAMILY", "ipv4");
    if (name == "ipv4") {
        return verbs::Family::kIpv4;
    }
    if (name == "ipv6") {
        return verbs::Family::kIpv6;
    }
    if (name == "link-local") {
        return verbs::Family::kLinkLocal;
    }
    throw std::runtime_error("DCA_TEST_FAMILY must be ipv4, ipv6 or link-local, not " + name);
}

void connect(Endpoint &a, Endpoint &b, verbs::Connection link)
{
    link.local = a.node->address;
    link.remote = b.node->address;
    verbs::connect_pair(a.qp.get(), b.qp.get(), link);
    aim(a, b);
    aim(b, a);
}

Pair connected(const Node &a, const Node &b, const Shape &shape, const verbs::Connection &link)
{
    Pair pair{Endpoint(a, shape), Endpoint(b, shape)};
    connect(pair.a, pair.b, link);
    return pair;
}

testing::AssertionResult delivers(const Endpoint &from, const Endpoint &to, uint64_t id)
{
    constexpr uint32_t kLength = 200;
    from.fill(0, kLength, id);
    to.receive(id);
    if (auto sent = from.performs({.id = id, .length = kLength}); !sent) {
        return sent << " (sender)";
    }
    if (auto received = to.completes(id); !received) {
        return received << " (receiver)";
    }
    return to.holds(to.qp->qp_type == IBV_QPT_UD ? verbs::kGrhBytes : 0, kLength, id);
}

verbs::Connection VerbsTest::link_to(uint32_t qpn) const
{
    verbs::Connection link = kLink;
    link.local = requester.address;
    link.remote = responder.address;
    link.remote_qpn = qpn;
    return link;
}

} // namespace dca::test
