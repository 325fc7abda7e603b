// SPDX-License-Identifier: GPL-2.0
// The fixture of every test: two open devices, and connected pairs of QPs between them.
//
//   DCA_TEST_REQUESTER  the device of a pair's first end (default dca0)
//   DCA_TEST_RESPONDER  the device of its second end (default: the same)
//   DCA_TEST_FAMILY     ipv4 (default), ipv6 or link-local
//   DCA_TEST_ON_DEMAND  1 registers every endpoint's memory for on-demand paging
#pragma once

#include "support/endpoint.h"

namespace dca::test {

// Long enough that a guest whose host is busy does not run out of retries.
inline constexpr uint8_t kAckTimeout = 16;
// The defaults of a connection. Tests copy it and change what they are about.
inline constexpr verbs::Connection kLink{
    .send_psn = 100, .recv_psn = 5000, .timeout = kAckTimeout, .read_depth = 4};

struct Pair {
    Endpoint a;
    Endpoint b;
};

std::string requester_name();
std::string responder_name();
verbs::Family family();

// Takes both from RESET to RTS and aims each at the other.
void connect(Endpoint &a, Endpoint &b, verbs::Connection link = kLink);
Pair connected(const Node &a, const Node &b, const Shape &shape = {},
               const verbs::Connection &link = kLink);

// Sends one message from the start of one memory to the start of the other, and verifies it.
testing::AssertionResult delivers(const Endpoint &from, const Endpoint &to, uint64_t id = 1);

class VerbsTest : public testing::Test {
public:
    [[nodiscard]] Pair pair(const Shape &shape = {}, const verbs::Connection &link = kLink) const
    {
        return connected(requester, responder, shape, link);
    }
    // The way from the requester to the given QP of the responder.
    [[nodiscard]] verbs::Connection link_to(uint32_t qpn) const;

    Node requester{requester_name(), family()};
    Node responder{responder_name(), family()};
};

template <typename Parameter>
class VerbsTestWith : public VerbsTest, public testing::WithParamInterface<Parameter> {
};

// Names a parameterised test after its parameter's `name`.
struct ByName {
    template <typename Info>
    std::string operator()(const Info &info) const
    {
        return info.param.name;
    }
};

} // namespace dca::test
