// SPDX-License-Identifier: GPL-2.0
// The part of Traffic that puts lists together, and keeps out of them what cannot be compared.
#include "traffic.h"

#include <algorithm>

namespace differential {
namespace {

constexpr int kAttempts = 6;

// rxe fails its QP at once on these, and flushes the requests that are still in flight.
bool is_found_by_requester(Flaw flaw)
{
    return flaw == Flaw::kOpcode || flaw == Flaw::kLocalKey || flaw == Flaw::kAddressHandle ||
           flaw == Flaw::kBind;
}

// With these, what becomes of the other requests of a list depends on how far a device runs ahead,
// or the devices do not agree that the request fails.
bool must_be_alone(Flaw flaw)
{
    switch (flaw) {
    case Flaw::kUcInvalidate:
    case Flaw::kLandingKey:
    case Flaw::kOversize:
    case Flaw::kControlledQkey:
    case Flaw::kNoInitiatorDepth:
    case Flaw::kInvalidateKey:
    case Flaw::kInvalidateOthers:
    case Flaw::kMtu:
    case Flaw::kWindowBounds:
        return true;
    default:
        return false;
    }
}

// Through a receive's overhanging tail, a message could race with a READ's response.
bool leaves_inbox(const ReceiveQueue &queue, uint32_t length)
{
    return !queue.waiting.empty() &&
           std::ranges::any_of(front_of(queue.waiting.front().buffers, length),
                               [](const Span &span) {
                                   return span.offset + span.length > (kInbox + 1) * kZoneBytes;
                               });
}

} // namespace

bool Traffic::is_safe(const Post &post, const Request &request, Flaw flaw) const
{
    const ibv_wr_opcode opcode = request.opcode;
    const Key key = request.remote.key;
    const bool first = post.requests.empty();
    const bool many_packets = length_of(request.local) > model_.mtu(post.qp);

    // rxe dereferences NULL when it invalidates a window that is not bound.
    if ((opcode == IBV_WR_LOCAL_INV || opcode == IBV_WR_SEND_WITH_INV) && key == kWindow2 &&
        !model_.grants[key].valid)
        return false;
    if (is_send(opcode) && leaves_inbox(model_.queue(1 - post.qp), length_of(request.local)))
        return false;
    // On rxe a bind takes effect ahead of the requests in flight.
    if (is_local(opcode) && !first)
        return false;
    if (opcode == IBV_WR_BIND_MW &&
        (!model_.allocated[request.window] ||
         (flaw != Flaw::kNone && request.window_access & IBV_ACCESS_ZERO_BASED)))
        return false;

    if (!first && (is_found_by_requester(flaw) || must_be_alone(flaw)))
        return false;
    switch (flaw) {
    case Flaw::kEarly:
        return false;
    case Flaw::kLocalKey: // rxe's first packets would take a receive that ours never does
        return !(many_packets && model_.setup.srq) && model_.qps[1 - post.qp].contacted;
    case Flaw::kMtu:
        return model_.setup.type == IBV_QPT_RC && !takes_receive(opcode);
    case Flaw::kWindowBounds:
        return !takes_receive(opcode);
    default:
        return true;
    }
}

bool Traffic::ends_program(int qp, const Request &request, Flaw flaw) const
{
    const bool many_packets = length_of(request.local) > model_.mtu(qp);
    const bool reliable = model_.setup.type == IBV_QPT_RC;

    if (is_found_by_requester(flaw))
        return !reliable || (flaw == Flaw::kLocalKey && many_packets);
    if (flaw == Flaw::kNoReceive) // rxe's UC responder is left inside the message
        return !reliable && many_packets;
    if (flaw == Flaw::kRemoteKey || flaw == Flaw::kShortReceive) // one may have used a receive up
        return takes_receive(request.opcode) && (model_.setup.srq || flaw == Flaw::kRemoteKey);
    // Even RESET leaves rxe inside a READ response that failed, and it warns at the next atomic.
    return must_be_alone(flaw);
}

void Traffic::record(Post &post, const Request &request, Flaw flaw)
{
    const int peer = 1 - post.qp;
    Facts &facts = post.facts;

    if (flaw != Flaw::kNone) {
        facts.flaw = flaw;
        facts.flawed = post.requests.size();
        if (takes_receive(request.opcode) && !model_.queue(peer).waiting.empty())
            facts.receive = model_.queue(peer).waiting.front();
        facts.undefined = model_.undefined_after(post.qp, request, flaw);
        for (int qp = 0; qp < 2; ++qp)
            for (const Receive &receive : model_.qps[qp].own.waiting)
                facts.waiting[qp].push_back(receive.id);
        ended_ |= ends_program(post.qp, request, flaw);
    }
    const bool stays_home = is_local(request.opcode) || is_found_by_requester(flaw) ||
                            flaw == Flaw::kRefused || flaw == Flaw::kEarly ||
                            flaw == Flaw::kFlushed || flaw == Flaw::kNoInitiatorDepth;
    if (!stays_home && model_.listens(peer) && !model_.qps[peer].contacted)
        facts.first_contact = model_.qps[peer].contacted = true;

    model_.post(post.qp, request, flaw);
    post.requests.push_back(request);
}

bool Traffic::try_append(Post &post, ibv_wr_opcode opcode, bool flawless)
{
    const int peer = 1 - post.qp;
    Request request = make_request(post, opcode);
    Receive receive;

    if (takes_receive(opcode) && model_.queue(peer).waiting.empty() && room_ > 0 &&
        model_.listens(peer) && !odd())
        receive = make_receive(is_send(opcode) ? length_of(request.local) : 0);
    const bool supplied = receive.id != 0 && model_.post(peer, receive);

    const std::vector<Flaw> flaws = model_.flaws(post.qp, request, post.requests.size());
    const Flaw flaw = flaws.empty() ? Flaw::kNone : flaws[0];
    if (flaws.size() > (flawless ? 0 : 1) || !is_safe(post, request, flaw)) {
        if (supplied)
            model_.queue(peer).waiting.pop_back();
        return false;
    }

    if (supplied) {
        post.receives.push_back(receive);
        --room_;
    }
    if (must_be_alone(flaw))
        request.flags |= IBV_SEND_SIGNALED;
    record(post, request, flaw);
    return true;
}

// Requests behind one that stops its QP. They must leave no trace but their completions.
void Traffic::append_doomed(Post &post)
{
    const Flaw flaw = post.facts.flaw;
    const QpModel &qp = model_.qps[post.qp];

    if (must_be_alone(flaw) || flaw == Flaw::kRefused ||
        !(is_found_by_requester(flaw) || qp.link.state == IBV_QPS_ERR || qp.stuck))
        return;
    while (post.requests.size() < ring_depth(model_.setup.send_depth) && random_.percent(50)) {
        Request request = plain_send();
        request.flags = random_.percent(50) ? IBV_SEND_SIGNALED : 0;
        if (model_.setup.type != IBV_QPT_UD) {
            request.opcode = IBV_WR_RDMA_WRITE;
            aim(request, length_of(request.local));
        }
        post.requests.push_back(request);
    }
}

Post Traffic::make_list(int qp, bool flawless, bool starts_with_bind)
{
    const ReceiveQueue &queue = model_.queue(1 - qp);
    const bool two_mtus = model_.mtu(0) != model_.mtu(1);
    const uint32_t count = two_mtus ? 1 : random_.pick({1, 1, 2, 3, 5});
    const bool has_wild = !flawless && (two_mtus || random_.percent(45));
    const uint32_t wild = has_wild ? random_.below(count) : count;
    Post post{.qp = qp};

    room_ = queue.depth - queue.waiting.size();
    for (uint32_t i = 0; i < count && post.facts.flaw == Flaw::kNone; ++i) {
        oddity_ = i == wild ? 25 : 0;
        // A request that is not meant to have a flaw gets one only if nothing else comes up.
        for (int attempt = 1; attempt <= kAttempts; ++attempt)
            if (try_append(post, i == 0 && starts_with_bind ? IBV_WR_BIND_MW : any_opcode(),
                           flawless || (i != wild && attempt < kAttempts)))
                break;
    }
    oddity_ = 0;
    append_doomed(post);
    return post;
}

Post Traffic::requests(int qp, bool flawless)
{
    return make_list(qp, flawless, false);
}

Post Traffic::bind(int qp)
{
    return make_list(qp, false, true);
}

Post Traffic::receives(int qp)
{
    Post post{.qp = qp};

    oddity_ = 5;
    for (uint32_t left = random_.pick({1, 2, 4, 8}); left > 0; --left) {
        const Receive receive = make_receive(message_length(qp, IBV_WR_SEND));
        const ReceiveQueue &queue = model_.queue(1 - qp);
        if (receive.id == 0 || (queue.fetched && queue.waiting.size() == queue.depth))
            break;
        post.receives.push_back(receive);
        if (!model_.post(1 - qp, receive))
            break;
    }
    oddity_ = 0;
    return post;
}

Post Traffic::empty_requests(int qp, uint32_t count, Flaw flaw)
{
    Post post{.qp = qp};
    Request request{.opcode = IBV_WR_RDMA_WRITE, .flags = IBV_SEND_SIGNALED};

    if (model_.setup.type == IBV_QPT_UD) {
        request.opcode = IBV_WR_SEND;
        request.route = Route::kNoSuchQp;
    }
    for (uint32_t i = 1; i <= count; ++i) {
        request.id = ++last_id_;
        record(post, request, i == count ? flaw : Flaw::kNone);
    }
    return post;
}

} // namespace differential
