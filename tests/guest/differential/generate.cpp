// SPDX-License-Identifier: GPL-2.0
// Making up a program, as a few episodes of one step or several.
#include <algorithm>

#include "probes.h"
#include "traffic.h"

namespace differential {
namespace {

Setup make_setup(Random &random)
{
    Setup setup;
    setup.type = random.pick({IBV_QPT_RC, IBV_QPT_RC, IBV_QPT_RC, IBV_QPT_UC, IBV_QPT_UD});
    setup.ipv6 = random.percent(30);
    setup.signal_all = random.percent(25);
    setup.one_cq = random.percent(40);
    setup.srq = random.percent(30);
    setup.windows = setup.type != IBV_QPT_UD && random.percent(35);
    setup.send_depth = random.pick({2, 4, 7, 7});
    setup.recv_depth = random.pick({2, 4, 7, 8});
    setup.max_sge = random.pick({1U, 2U, 4U, 4U, setup.srq ? 27U : 32U});
    setup.srq_limit = setup.srq ? random.pick({0, 0, 1, 2}) : 0;
    return setup;
}

class Generator {
public:
    explicit Generator(uint64_t seed)
        : random_(seed), model_(make_setup(random_)), traffic_(random_, model_)
    {
    }

    Program run()
    {
        connect();
        if (model_.setup.windows && random_.percent(40))
            register_or_release(kOwn);
        for (uint32_t left = random_.between(4, 9); left > 0 && !has_ended(); --left)
            episode(random_.percent(70) ? 0 : 1);
        if (!has_ended() && random_.percent(25))
            finale();
        return {model_.setup, std::move(steps_)};
    }

private:
    [[nodiscard]] bool has_ended() const { return traffic_.has_ended(); }
    [[nodiscard]] bool is(ibv_qp_type type) const { return model_.setup.type == type; }
    [[nodiscard]] ibv_qp_state state(int qp) const { return model_.qps[qp].link.state; }

    [[nodiscard]] bool is_healthy(int qp) const
    {
        return state(qp) == IBV_QPS_RTS && !model_.qps[qp].stuck && model_.listens(1 - qp);
    }

    [[nodiscard]] bool is_bound() const
    {
        return model_.grants[kWindow1].valid || model_.grants[kWindow2].valid;
    }

    void add(Action action, Polling polling = Polling::kPoll)
    {
        steps_.push_back({std::move(action), polling});
    }

    void add_connect(const Connect &connect)
    {
        // After a RESET that discards requests, rxe sends their empty slots and then hangs.
        for (int qp = 0; qp < 2; ++qp)
            if (model_.qps[qp].stuck)
                fail(qp);
        model_.connect(connect);
        add(connect);
    }

    Connect plain_connection()
    {
        Link link{.mtu = static_cast<ibv_mtu>(random_.between(IBV_MTU_256, IBV_MTU_4096))};
        link.retry_cnt = random_.below(8);
        Connect connect{{link, link}};
        for (Link &side : connect.links) {
            side.psn = random_.pick({0U, 0xfffffdU, 0x7ffffeU, random_.below(1 << 24)});
            side.max_rd_atomic = random_.pick({1, 2, 16, 128});
            side.max_dest_rd_atomic = 128;
        }
        return connect;
    }

    void connect()
    {
        Connect connect = plain_connection();
        Link &near = connect.links[0];
        Link &far = connect.links[1];

        switch (random_.below(25)) {
        case 0:
            far.state = random_.pick({IBV_QPS_RESET, IBV_QPS_INIT});
            break;
        case 1:
        case 2:
            far.state = IBV_QPS_RTR;
            break;
        case 3:
        case 4:
            far.access = random_.next() & kRemoteAccess;
            break;
        case 5:
        case 9:
            near.max_rd_atomic = 0;
            break;
        case 6:
            far.max_dest_rd_atomic = random_.pick({0, 0, 1});
            break;
        case 7:
        case 8:
            far.mtu = random_.pick({IBV_MTU_256, IBV_MTU_1024});
            near.retry_cnt = far.retry_cnt = 0; // or rxe would ask for a READ again for ever
            break;
        case 10:
            near.mtu = far.mtu = {};
            break;
        default:
            break;
        }
        add_connect(connect);
    }

    void fail(int qp)
    {
        model_.fail(qp);
        add(Move{qp, IBV_QPS_ERR});
    }

    void recover(int qp)
    {
        if (model_.qps[qp].stuck && random_.percent(60))
            fail(qp);
        else if (state(qp) >= IBV_QPS_RTS && !model_.qps[qp].stuck && random_.percent(40))
            add(traffic_.requests(qp, false));
        else
            connect();
    }

    void arm() { add(Arm{random_.percent(60) ? model_.setup.recv_cq() : 0, random_.percent(40)}); }

    // Does something to a CQ, or to its QPs, while completions wait in it.
    void leave_completions(int qp)
    {
        const Post post = traffic_.requests(qp, true);
        const int cq = random_.percent(50) ? model_.setup.recv_cq() : 0;
        const bool solicited = std::ranges::any_of(post.requests, [](const Request &request) {
            return request.flags & IBV_SEND_SOLICITED && takes_receive(request.opcode);
        });

        add(post, Polling::kLeave);
        switch (random_.below(4)) {
        case 0:
            add(Arm{cq, random_.percent(40), solicited && cq == model_.setup.recv_cq()});
            break;
        case 1:
            connect();
            break;
        default:
            add(ResizeCq{cq, random_.pick({-1, 0, 1, 2, 3, 4, 200, 1 << 24})});
            add(ResizeCq{cq, kRoomyCq});
        }
    }

    void drain(int qp)
    {
        // Once its send ring has wrapped, rxe never finishes draining.
        if (model_.qps[qp].posted > ring_depth(model_.setup.send_depth))
            return;
        add(Move{qp, IBV_QPS_SQD, random_.percent(70)});

        const bool quiet = random_.percent(25) && model_.qps[1 - qp].contacted &&
                           model_.qps[1 - qp].link.access & IBV_ACCESS_REMOTE_WRITE;
        const Post post = quiet ? traffic_.empty_requests(qp, 1) : traffic_.requests(qp, true);
        add(post);
        add(Move{qp, IBV_QPS_RTS, false, !quiet, quiet ? post.requests[0].id : 0});
    }

    void modify_srq()
    {
        ModifySrq modify{random_.pick<int>(
            {IBV_SRQ_LIMIT, IBV_SRQ_LIMIT, IBV_SRQ_MAX_WR, IBV_SRQ_MAX_WR | IBV_SRQ_LIMIT})};
        modify.attr.max_wr = random_.pick({0, 1, 2, 4, 7, 15, (1 << 20) + 1});
        modify.attr.srq_limit = random_.pick({0, 1, 2, 3, 4, 7, 8, 16});
        model_.modify(modify);
        add(modify);
    }

    void register_or_release(Key key)
    {
        Grant &grant = model_.grants[key];

        if (grant.valid || model_.allocated[key]) {
            const bool busy = model_.has_window(key);
            add(Release{key, busy});
            grant.valid = busy;
            model_.allocated[key] = false;
        } else if (key == kOwn) {
            const uint32_t offset = random_.between(kTarget * kZoneBytes, kInbox * kZoneBytes - 1);
            const unsigned some = (random_.next() & kAllAccess) | IBV_ACCESS_LOCAL_WRITE;
            grant = {true,
                     {kOwn, offset, random_.pick({1U, 500U, 5000U, 15000U})},
                     random_.percent(70) ? kAllAccess : some};
            add(Register{{grant.span, grant.access}});
        }
    }

    void episode(int qp)
    {
        const uint32_t roll = random_.below(100);

        if (roll < 10)
            add(make_probe(random_, model_.setup.type));
        else if (!is_healthy(qp))
            recover(qp);
        else if (roll < 18)
            arm();
        else if (roll < 24)
            add(traffic_.receives(qp));
        else if (roll < 29)
            leave_completions(qp);
        else if (roll < 32 && model_.qps[1 - qp].contacted)
            drain(qp);
        else if (roll < 34)
            fail(random_.below(2));
        else if (roll < 40)
            register_or_release(
                model_.setup.windows ? random_.pick({kOwn, kOwn, kWindow1, kWindow2}) : kOwn);
        else if (roll < 50 && model_.setup.srq)
            modify_srq();
        else if (roll >= (is_bound() ? 88 : 45) && model_.setup.windows)
            add(traffic_.bind(random_.below(2) == 0 || !is_healthy(1 - qp) ? qp : 1 - qp));
        else
            add(traffic_.requests(qp, false));
    }

    void post_early()
    {
        Connect connect = plain_connection();
        connect.links[0].state = IBV_QPS_RTR;
        add_connect(connect);

        const Post early = traffic_.empty_requests(0, 1, Flaw::kEarly);
        add(early);
        model_.qps[0].link.state = IBV_QPS_RTS;
        add(Move{0, IBV_QPS_RTS});

        Post post = traffic_.empty_requests(0, 1);
        post.facts.early = early.requests[0].id;
        add(post);
    }

    void receive_in_error()
    {
        fail(1);
        add(Post{.receives = {traffic_.plain_receive()}, .peer_doorbell = true});
    }

    void fill_cq()
    {
        const uint32_t depth = ring_depth(model_.setup.send_depth);
        const bool shallow = random_.percent(50);
        const uint32_t entries = shallow ? depth / 2 : depth;

        add_connect(plain_connection());
        add(ResizeCq{0, static_cast<int>(entries)});
        add(traffic_.empty_requests(0, entries), Polling::kLeave);
        add(traffic_.empty_requests(0, 1, shallow ? Flaw::kCqOverrun : Flaw::kCqFull),
            Polling::kLeave);
    }

    // A SEND that is retried: until a receive comes, or until the retries are spent.
    void run_timer()
    {
        Connect connect = plain_connection();
        Link &near = connect.links[0];
        const uint32_t kind = random_.below(3);

        if (kind == 0) {
            connect.links[1].state = IBV_QPS_INIT;
            near.timeout = 8;
            near.retry_cnt = random_.below(2);
        } else {
            near.rnr_retry = kind == 1 ? 1 : 7;
        }
        add_connect(connect);
        add(Post{0, {}, {traffic_.plain_send()}}, kind == 2 ? Polling::kPoll : Polling::kAwait);
        if (kind == 2)
            add(Post{0, {traffic_.plain_receive()}}, Polling::kAwait);
    }

    void destroy_qp(int qp)
    {
        if (is_healthy(qp))
            add(traffic_.requests(qp, true), Polling::kLeave);
        const Grant &window = model_.grants[kWindow2];
        add(DestroyQp{qp, window.valid && window.qp == qp});
    }

    // The episodes that nothing can follow.
    void finale()
    {
        const uint32_t roll = random_.below(10);

        if (model_.grants[kWindow2].valid && roll < 5)
            destroy_qp(model_.grants[kWindow2].qp);
        else if (roll < 1)
            post_early();
        else if (roll < 3)
            fill_cq();
        else if (roll < 5 && !model_.setup.srq && state(1) != IBV_QPS_RESET)
            receive_in_error();
        else if (roll < 7 && !model_.setup.srq && is(IBV_QPT_RC))
            run_timer();
        else
            destroy_qp(random_.below(2));
    }

    Random random_;
    Model model_;
    Traffic traffic_;
    std::vector<Step> steps_;
};

} // namespace

Program generate(uint64_t seed)
{
    return Generator(seed).run();
}

} // namespace differential
