// SPDX-License-Identifier: GPL-2.0
// The part of Traffic that makes up one request or receive, without regard to whether it is valid.
#include <algorithm>

#include "traffic.h"

namespace differential {

Key Traffic::any_key()
{
    return static_cast<Key>(random_.below(kKeyCount));
}

ibv_wr_opcode Traffic::any_opcode()
{
    const ibv_qp_type type = model_.setup.type;
    const bool wild = odd() && random_.percent(40);

    if (type == IBV_QPT_RC && model_.mtu(0) != model_.mtu(1) && random_.percent(50))
        return IBV_WR_RDMA_READ;
    if (type == IBV_QPT_UD && !wild)
        return random_.pick({IBV_WR_SEND, IBV_WR_SEND_WITH_IMM});
    if ((model_.grants[kWindow2].valid && random_.percent(25)) || (odd() && random_.percent(20)))
        return random_.pick({IBV_WR_LOCAL_INV, IBV_WR_SEND_WITH_INV});
    if (wild && random_.percent(20))
        return IBV_WR_TSO;
    if ((type == IBV_QPT_RC || wild) && random_.percent(40))
        return random_.pick({IBV_WR_RDMA_READ, IBV_WR_RDMA_READ, IBV_WR_ATOMIC_CMP_AND_SWP,
                             IBV_WR_ATOMIC_FETCH_AND_ADD});
    return random_.pick(
        {IBV_WR_SEND, IBV_WR_SEND_WITH_IMM, IBV_WR_RDMA_WRITE, IBV_WR_RDMA_WRITE_WITH_IMM});
}

uint32_t Traffic::message_length(int qp, ibv_wr_opcode opcode)
{
    const uint32_t mtu = model_.mtu(qp);
    const uint32_t inline_limit = model_.setup.max_sge * sizeof(ibv_sge);
    const bool datagram = model_.setup.type == IBV_QPT_UD;

    if (is_atomic(opcode))
        return odd() ? random_.pick({4, 8, 9, 16}) : 8;
    switch (random_.below(10)) {
    case 0:
        return 0;
    case 1:
        return inline_limit - 1 + random_.below(3);
    case 2:
    case 3:
        return mtu - 1 + random_.below(3);
    case 4:
        return datagram ? mtu : 2 * mtu - 1 + random_.below(3);
    case 5:
        return random_.below(datagram ? mtu : 9000);
    default:
        return random_.between(1, 200);
    }
}

// Somewhere in the zone: inside what the key grants if that can be, and often at its very edge.
Span Traffic::place(Zone zone, uint32_t length, Key key)
{
    const Span &granted = model_.grants[key].span;
    const int64_t first = zone * kZoneBytes;
    const int64_t last = first + kZoneBytes - length;
    const int64_t low = std::max<int64_t>(first, granted.offset);
    const int64_t high = std::min(last, int64_t{granted.offset} + granted.length - length);

    int64_t offset = low <= high ? random_.between(low, high) : random_.between(first, last);
    if (key != kFull && oddity_ > 0 && random_.percent(40))
        offset = random_.pick({low - 8, low - 1, high + 1, high + 8});
    else if (key != kFull && random_.percent(50))
        offset = random_.pick({low, high});
    return {key, static_cast<uint32_t>(std::clamp(offset, first, last)), length};
}

std::vector<Span> Traffic::scatter(Zone zone, uint32_t length)
{
    const uint32_t most = model_.setup.max_sge;
    uint32_t count = random_.pick({1U, 1U, 1U, most, random_.between(1, most)});
    if (length == 0 && random_.percent(50))
        count = 0;
    if (odd() && random_.percent(10))
        count = most + 1;

    const uint32_t strange = odd() ? random_.below(count + 1) : count;
    std::vector<Span> spans;
    for (uint32_t i = 0; i < count; ++i) {
        const uint32_t share = std::min(length, 2 * length / (count - i));
        const uint32_t part = i + 1 == count ? length : random_.between(0, share);
        const bool sliced = (oddity_ == 0 || count == 1) && part < kZoneBytes / 3;
        const Key usual = random_.pick({kFull, kFull, kLocalOnly, sliced ? kSlice : kFull});
        spans.push_back(place(zone, part, i == strange ? any_key() : usual));
        length -= part;
    }
    return spans;
}

Key Traffic::target_key()
{
    if (odd())
        return random_.percent(30) ? random_.pick({kWindow1, kWindow2, kRetired}) : any_key();
    for (const Key key : {kWindow2, kWindow1, kOwn})
        if (model_.grants[key].valid && random_.percent(70))
            return key;
    return kFull;
}

void Traffic::aim(Request &request, uint32_t length)
{
    Span &span = request.remote;
    span = place(kTarget, length, target_key());
    if (is_atomic(request.opcode) && !(odd() && random_.percent(20)))
        span.offset &= ~7U;

    const Grant &grant = model_.grants[span.key];
    request.remote_address = grant.access & IBV_ACCESS_ZERO_BASED
                                 ? uint64_t{span.offset} - grant.span.offset
                                 : kIova + span.offset;
}

void Traffic::fill_bind(Request &request)
{
    const Key usual = model_.grants[kOwn].valid && random_.percent(50) ? kOwn : kFull;
    const uint32_t length = random_.percent(10) ? 0 : random_.pick({8, 300, 1025, 5000, 10000});

    request.window = random_.pick({kWindow1, kWindow2, kWindow2});
    request.remote = place(kTarget, length, odd() ? any_key() : usual);
    request.remote.offset &= ~7U;
    request.remote_address = kIova + request.remote.offset;
    request.window_access = random_.percent(70) ? kRemoteAccess : random_.next() & kRemoteAccess;
    if (request.window == kWindow2 && random_.percent(30))
        request.window_access |= IBV_ACCESS_ZERO_BASED;
}

void Traffic::fill_transfer(const Post &post, Request &request)
{
    const ibv_wr_opcode opcode = request.opcode;
    const auto &waiting = model_.queue(1 - post.qp).waiting;
    const uint32_t header = model_.setup.type == IBV_QPT_UD ? kGrhLength : 0;
    uint32_t length = message_length(post.qp, opcode);

    if (is_send(opcode) && !waiting.empty() && !odd())
        length = std::min(length, std::max(length_of(waiting.front().buffers), header) - header);
    request.local = scatter(is_fetch(opcode) ? kLanding : kSource, length);

    // A fence lets a request pass on what the one before it fetches.
    if (!is_fetch(opcode) && !post.requests.empty() && is_fetch(post.requests.back().opcode) &&
        random_.percent(50)) {
        request.flags |= IBV_SEND_FENCE;
        request.local = post.requests.back().local;
    } else if (!is_fetch(opcode) && random_.percent(30) &&
               length <= model_.setup.max_sge * sizeof(ibv_sge) + 1) {
        request.flags |= IBV_SEND_INLINE;
    }

    request.immediate = random_.next();
    if (is_atomic(opcode)) {
        // Half of the target zone's words start as zero, so a comparison with it often holds.
        request.compare_add = random_.pick<uint64_t>({0, 0, 1, UINT64_MAX, random_.next()});
        request.swap = random_.next();
    }
    if (!is_send(opcode))
        aim(request, is_atomic(opcode) ? 8 : length_of(request.local));
}

Request Traffic::make_request(const Post &post, ibv_wr_opcode opcode)
{
    Request request{.id = ++last_id_, .opcode = opcode};

    request.flags |= random_.percent(70) ? IBV_SEND_SIGNALED : 0;
    request.flags |= random_.percent(25) ? IBV_SEND_SOLICITED : 0;
    request.flags |= random_.percent(10) ? IBV_SEND_FENCE : 0;
    if (opcode == IBV_WR_BIND_MW)
        fill_bind(request);
    else if (opcode != IBV_WR_LOCAL_INV)
        fill_transfer(post, request);

    if (opcode == IBV_WR_LOCAL_INV || opcode == IBV_WR_SEND_WITH_INV)
        request.remote = {odd() ? any_key() : kWindow2};
    if (model_.setup.type == IBV_QPT_UD)
        request.route = odd() ? random_.pick({Route::kWrongQkey, Route::kControlledQkey,
                                              Route::kNoSuchQp, Route::kAhOfOtherPd})
                              : random_.pick({Route::kPeer, Route::kMarked});
    return request;
}

// Has the id 0 if no memory is left for it.
Receive Traffic::make_receive(uint32_t length)
{
    const bool datagram = model_.setup.type == IBV_QPT_UD;

    length += datagram ? kGrhLength : 0;
    if (odd() && length > 0)
        length = random_.pick({length - 1, length / 2});
    else
        length += random_.pick({0, 0, 1, 100});

    Receive receive{++last_id_, scatter(kInbox, length)};
    if (datagram) {
        // A header is read after the step, so no other datagram may land on it.
        if (inbox_used_ + length > kZoneBytes)
            return {};
        for (Span &span : receive.buffers) {
            span.offset = kInbox * kZoneBytes + inbox_used_;
            inbox_used_ += span.length;
        }
    } else if (!receive.buffers.empty() && random_.percent(10)) {
        receive.buffers.back().length += kArenaBytes; // a tail that overhangs its region
    }
    return receive;
}

Request Traffic::plain_send()
{
    return {.id = ++last_id_,
            .flags = IBV_SEND_SIGNALED,
            .local = {place(kSource, random_.below(200), kFull)}};
}

Receive Traffic::plain_receive()
{
    return {++last_id_, {place(kInbox, 256, kFull)}};
}

} // namespace differential
