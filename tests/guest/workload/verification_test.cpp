// SPDX-License-Identifier: GPL-2.0
// A load run has to notice when dca0 delivers the wrong thing. Here it is made to.
#include "workload/requester.h"
#include "workload/responder.h"

#include <gtest/gtest.h>

#include <functional>

namespace dca::workload {
namespace {

constexpr Duration patience = std::chrono::seconds(30);

/// The real responder, behind a description that may be off.
class Misleader final : public Peer {
public:
    explicit Misleader(Responder &responder) : aim(responder.targets()), responder_(responder) {}

    [[nodiscard]] Targets targets() const override { return aim; }
    uint64_t check(std::span<const Transfer> transfers) override
    {
        return responder_.check(transfers);
    }

    Targets aim;

private:
    Responder &responder_;
};

class Verification : public testing::Test {
protected:
    Verification()
    {
        endpoint.connect(0, endpoint.add_qp()->qp_num);
        responder.post_receives(0);
    }

    void transfer(Op op)
    {
        Requester requester(endpoint, peer, {op});
        ASSERT_TRUE(requester.try_post(0, 0));
        ASSERT_TRUE(requester.reap(patience));
    }

    verbs::Context context = verbs::open_device("dca0");
    Endpoint endpoint{context.get(), {.qps = 1, .receives = 4}, loopback_route(context.get(), {})};
    Responder responder{endpoint, patience};
    Misleader peer{responder};
};

TEST_F(Verification, PassesWhatIsRight)
{
    for (unsigned op = 0; op < op_count; op++)
        EXPECT_NO_THROW(transfer(static_cast<Op>(op)));
}

TEST_F(Verification, NoticesAMisplacedWrite)
{
    peer.aim.slots.address++;
    EXPECT_THROW(transfer(Op::write), Corruption);
}

TEST_F(Verification, NoticesAMisplacedRead)
{
    peer.aim.text.address++;
    EXPECT_THROW(transfer(Op::read), Corruption);
}

TEST_F(Verification, NoticesAMisplacedAtomic)
{
    peer.aim.words.address -= sizeof(uint64_t);
    EXPECT_THROW(transfer(Op::fetch_add), Corruption);
}

// A new requester starts again from the first message, while the responder expects the second.
TEST_F(Verification, NoticesARepeatedSend)
{
    transfer(Op::send);
    transfer(Op::send);
    const Transfer second{.op = Op::send, .number = 1};
    EXPECT_THROW(responder.check({&second, 1}), Corruption);
}

} // namespace
} // namespace dca::workload
