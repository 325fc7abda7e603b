// SPDX-License-Identifier: GPL-2.0
#include "model.h"

#include <algorithm>

namespace differential {
namespace {

unsigned access_needed(ibv_wr_opcode opcode)
{
    if (is_write(opcode))
        return IBV_ACCESS_REMOTE_WRITE;
    if (is_atomic(opcode))
        return IBV_ACCESS_REMOTE_ATOMIC;
    return opcode == IBV_WR_RDMA_READ ? IBV_ACCESS_REMOTE_READ : 0;
}

bool carries(ibv_qp_type type, ibv_wr_opcode opcode)
{
    if (opcode == IBV_WR_SEND || opcode == IBV_WR_SEND_WITH_IMM)
        return true;
    if (is_write(opcode) || is_local(opcode))
        return type != IBV_QPT_UD;
    return type == IBV_QPT_RC && (is_fetch(opcode) || opcode == IBV_WR_SEND_WITH_INV);
}

} // namespace

Model::Model(const Setup &setup) : setup(setup), srq_limit(setup.srq_limit)
{
    for (const Region &region : kStandingRegions)
        grants[region.span.key] = {region.span.key != kOtherPd, region.span, region.access};
    allocated[kWindow1] = allocated[kWindow2] = setup.windows;
    shared.depth = qps[0].own.depth = qps[1].own.depth = ring_depth(setup.recv_depth);
}

uint32_t Model::mtu(int qp) const
{
    const ibv_mtu path_mtu = qps[qp].link.mtu;
    return setup.type == IBV_QPT_UD || path_mtu == 0 ? kPortMtu : 128U << path_mtu;
}

bool Model::listens(int qp) const
{
    return qps[qp].link.state >= IBV_QPS_RTR && qps[qp].link.state != IBV_QPS_ERR;
}

bool Model::has_window(Key region) const
{
    return std::ranges::any_of(std::array{kWindow1, kWindow2}, [&](Key window) {
        return grants[window].valid && grants[window].span.key == region;
    });
}

bool Model::allows_local(const Span &span, unsigned access) const
{
    const Grant &grant = grants[span.key];
    return span.length == 0 || (grant.valid && !is_window(span.key) && grant.covers(span) &&
                                (access & ~grant.access) == 0);
}

// Only the first `length` bytes are touched.
bool Model::allows_local(const std::vector<Span> &spans, uint32_t length, unsigned access) const
{
    return std::ranges::all_of(front_of(spans, length),
                               [&](const Span &span) { return allows_local(span, access); });
}

bool Model::is_refused(const Request &request, size_t ahead) const
{
    const uint32_t length = length_of(request.local);
    // A datagram's AH pointer takes the place of the remote address, and is aligned.
    const bool misaligned = setup.type != IBV_QPT_UD && request.remote_address % 8 != 0;
    return ahead >= ring_depth(setup.send_depth) || request.local.size() > setup.max_sge ||
           (request.flags & IBV_SEND_INLINE && length > setup.max_sge * sizeof(ibv_sge)) ||
           (is_atomic(request.opcode) && (length < 8 || misaligned));
}

Flaw Model::bind_flaw(const Request &request) const
{
    const Grant &region = grants[request.remote.key];
    unsigned needed = IBV_ACCESS_MW_BIND;

    if (request.window == kWindow2 && grants[kWindow2].valid)
        return Flaw::kBind;
    if (request.remote.length == 0)
        return request.window == kWindow1 ? Flaw::kNone : Flaw::kBind;
    if (request.window_access & (IBV_ACCESS_REMOTE_WRITE | IBV_ACCESS_REMOTE_ATOMIC))
        needed |= IBV_ACCESS_LOCAL_WRITE;
    return region.valid && !is_window(request.remote.key) && region.covers(request.remote) &&
                   (needed & ~region.access) == 0
               ? Flaw::kNone
               : Flaw::kBind;
}

Flaw Model::invalidate_flaw(int qp, Key key) const
{
    if (key != kWindow2 || !grants[key].valid)
        return Flaw::kInvalidateKey;
    return grants[key].qp == qp ? Flaw::kNone : Flaw::kInvalidateOthers;
}

Flaw Model::requester_flaw(int qp, const Request &request) const
{
    const uint32_t length = length_of(request.local);

    if (is_fetch(request.opcode))
        return allows_local(request.local, request.remote.length, IBV_ACCESS_LOCAL_WRITE)
                   ? Flaw::kNone
                   : Flaw::kLandingKey;
    if (request.opcode == IBV_WR_BIND_MW)
        return bind_flaw(request);
    if (request.opcode == IBV_WR_LOCAL_INV)
        return invalidate_flaw(qp, request.remote.key);
    return request.flags & IBV_SEND_INLINE || allows_local(request.local, length, 0)
               ? Flaw::kNone
               : Flaw::kLocalKey;
}

Flaw Model::path_flaw(int qp, const Request &request) const
{
    if (request.route == Route::kAhOfOtherPd)
        return Flaw::kAddressHandle;
    if (!listens(1 - qp) || request.route == Route::kWrongQkey || request.route == Route::kNoSuchQp)
        return Flaw::kUnheard;
    if (request.route == Route::kControlledQkey)
        return Flaw::kControlledQkey;
    if (mtu(0) != mtu(1) && length_of(request.local) > std::min(mtu(0), mtu(1)))
        return Flaw::kMtu;
    return Flaw::kNone;
}

Flaw Model::access_flaw(int peer, const Request &request) const
{
    const Link &link = qps[peer].link;
    return (access_needed(request.opcode) & ~link.access) != 0 ||
                   (is_fetch(request.opcode) && link.max_dest_rd_atomic == 0)
               ? Flaw::kQpAccess
               : Flaw::kNone;
}

Flaw Model::key_flaw(int peer, const Request &request) const
{
    const Span &span = request.remote;
    const Grant &grant = grants[span.key];

    if (request.opcode == IBV_WR_SEND_WITH_INV)
        return invalidate_flaw(peer, span.key);
    if (is_send(request.opcode) || span.length == 0)
        return Flaw::kNone;
    if (!grant.valid || (access_needed(request.opcode) & ~grant.access) != 0 ||
        (span.key == kWindow2 && grant.qp != peer))
        return Flaw::kRemoteKey;
    if (grant.covers(span))
        return Flaw::kNone;
    return is_window(span.key) && grants[grant.span.key].covers(span) ? Flaw::kWindowBounds
                                                                      : Flaw::kRemoteKey;
}

Flaw Model::receive_flaw(int peer, const Request &request) const
{
    if (!takes_receive(request.opcode))
        return Flaw::kNone;
    if (queue(peer).waiting.empty())
        return Flaw::kNoReceive;
    if (!is_send(request.opcode))
        return Flaw::kNone;

    const std::vector<Span> &buffers = queue(peer).waiting.front().buffers;
    const uint32_t length = length_of(request.local) + (setup.type == IBV_QPT_UD ? kGrhLength : 0);
    if (!allows_local(buffers, length, IBV_ACCESS_LOCAL_WRITE))
        return Flaw::kReceiveKey;
    return length > length_of(buffers) ? Flaw::kShortReceive : Flaw::kNone;
}

std::vector<Flaw> Model::flaws(int qp, const Request &request, size_t ahead) const
{
    const Link &link = qps[qp].link;
    const uint32_t length = length_of(request.local);
    const int peer = 1 - qp;

    if (is_refused(request, ahead))
        return {Flaw::kRefused};
    if (link.state < IBV_QPS_RTS)
        return {Flaw::kEarly};
    if (link.state == IBV_QPS_ERR)
        return {Flaw::kFlushed};
    if (!carries(setup.type, request.opcode))
        return {Flaw::kOpcode};

    std::vector<Flaw> found = {requester_flaw(qp, request)};
    if (setup.type == IBV_QPT_UC && request.opcode == IBV_WR_LOCAL_INV)
        found.push_back(Flaw::kUcInvalidate);
    if (setup.type == IBV_QPT_UD && length > kPortMtu)
        found.push_back(Flaw::kOversize);
    if (is_fetch(request.opcode) && link.max_rd_atomic == 0)
        found.push_back(Flaw::kNoInitiatorDepth);
    if (!is_local(request.opcode))
        found.push_back(path_flaw(qp, request));

    if (!is_local(request.opcode) && found.back() != Flaw::kUnheard) {
        found.push_back(access_flaw(peer, request));
        found.push_back(key_flaw(peer, request));
        found.push_back(receive_flaw(peer, request));
        // A receive that is too short may have a bad key as well.
        if (found.back() == Flaw::kReceiveKey &&
            length + (setup.type == IBV_QPT_UD ? kGrhLength : 0) >
                length_of(queue(peer).waiting.front().buffers))
            found.push_back(Flaw::kShortReceive);
    }
    std::erase(found, Flaw::kNone);
    return found;
}

std::vector<Span> Model::undefined_after(int qp, const Request &request, Flaw flaw) const
{
    const bool datagram = setup.type == IBV_QPT_UD;
    const uint32_t length = length_of(request.local);
    const auto &waiting = queue(1 - qp).waiting;
    const bool cut_short =
        length > mtu(qp) && (flaw == Flaw::kLocalKey || flaw == Flaw::kNoReceive);
    std::vector<Span> spans;

    if (is_write(request.opcode))
        return cut_short ? std::vector{request.remote} : spans;
    if (is_fetch(request.opcode) && (flaw == Flaw::kLandingKey || flaw == Flaw::kMtu))
        spans = request.local;
    else if (!waiting.empty() &&
             (cut_short || flaw == Flaw::kReceiveKey || (flaw == Flaw::kShortReceive && !datagram)))
        spans = front_of(waiting.front().buffers, length + (datagram ? kGrhLength : 0));

    for (Span &span : spans) {
        const Span &granted = grants[span.key].span;
        if (span.offset >= granted.offset && span.offset < granted.offset + granted.length)
            span.length = std::min(span.length, granted.offset + granted.length - span.offset);
    }
    std::erase_if(spans,
                  [&](const Span &span) { return !allows_local(span, IBV_ACCESS_LOCAL_WRITE); });
    return spans;
}

bool Model::post(int qp, const Receive &receive)
{
    ReceiveQueue &to = queue(qp);
    if (to.waiting.size() == to.depth || receive.buffers.size() > setup.max_sge ||
        (!setup.srq && qps[qp].link.state == IBV_QPS_RESET))
        return false;
    to.waiting.push_back(receive);
    return true;
}

void Model::take_receive(int qp)
{
    queue(qp).waiting.pop_front();
    queue(qp).fetched = false;
    if (shared.waiting.size() < srq_limit)
        srq_limit = 0;
}

void Model::carry_out(int qp, const Request &request)
{
    if (takes_receive(request.opcode) && request.route != Route::kNoSuchQp)
        take_receive(1 - qp);
    if (request.opcode == IBV_WR_BIND_MW)
        grants[request.window] = {request.remote.length > 0, request.remote, request.window_access,
                                  qp};
    if (request.opcode == IBV_WR_LOCAL_INV || request.opcode == IBV_WR_SEND_WITH_INV)
        grants[request.remote.key].valid = false;
}

// After the flaws that are not named here, the devices differ and the program ends.
void Model::post(int qp, const Request &request, Flaw flaw)
{
    const bool reliable = setup.type == IBV_QPT_RC;
    const int peer = 1 - qp;

    qps[qp].posted++;
    switch (flaw) {
    case Flaw::kNone:
        carry_out(qp, request);
        break;
    case Flaw::kUnheard:
        qps[qp].stuck = reliable;
        break;
    case Flaw::kShortReceive:
    case Flaw::kReceiveKey:
        if (flaw == Flaw::kShortReceive && setup.type == IBV_QPT_UD) {
            queue(peer).fetched = true;
            break;
        }
        take_receive(peer);
        fail(peer);
        if (reliable)
            fail(qp);
        break;
    case Flaw::kQpAccess:
    case Flaw::kRemoteKey:
        if (reliable)
            fail(peer);
        [[fallthrough]];
    case Flaw::kNoReceive:
    case Flaw::kOpcode:
    case Flaw::kLocalKey:
    case Flaw::kBind:
    case Flaw::kInvalidateKey:
        if (reliable)
            fail(qp);
        break;
    default:
        break;
    }
}

void Model::connect(const Connect &connect)
{
    for (int qp = 0; qp < 2; ++qp)
        qps[qp] = {.link = connect.links[qp], .own = {.depth = qps[qp].own.depth}};
}

void Model::fail(int qp)
{
    qps[qp].link.state = IBV_QPS_ERR;
    qps[qp].own.waiting.clear();
    qps[qp].stuck = false;
}

void Model::modify(const ModifySrq &modify)
{
    constexpr uint32_t kDeepest = 1 << 20;
    const ibv_srq_attr &attr = modify.attr;

    if (modify.mask & IBV_SRQ_LIMIT && attr.srq_limit > shared.depth)
        return;
    if (modify.mask & IBV_SRQ_MAX_WR) {
        if (attr.max_wr == 0 || attr.max_wr > kDeepest || attr.max_wr < srq_limit ||
            ring_depth(attr.max_wr) < shared.waiting.size())
            return;
        shared.depth = ring_depth(attr.max_wr);
    }
    if (modify.mask & IBV_SRQ_LIMIT)
        srq_limit = attr.srq_limit;
}

} // namespace differential
