// SPDX-License-Identifier: GPL-2.0
// A verbs program as data. It works on two QPs of one type, numbered 0 and 1, that talk to each
// other, and names no device's numbers, so that it can run on any.
#pragma once

#include <string>
#include <variant>
#include <vector>

#include "memory.h"

namespace differential {

inline constexpr uint32_t kPortMtu = 1024;
inline constexpr uint32_t kGrhLength = sizeof(ibv_grh);
/// More than a step can complete.
inline constexpr int kRoomyCq = 63;

/// A ring holds one less than a power of two.
constexpr uint32_t ring_depth(uint32_t asked)
{
    uint32_t depth = 0;
    while (depth < asked)
        depth = 2 * depth + 1;
    return depth;
}

struct Setup {
    ibv_qp_type type = IBV_QPT_RC;
    bool ipv6 = false;
    bool signal_all = false;
    bool one_cq = false; ///< otherwise sends complete on CQ 0, and receives on CQ 1
    bool srq = false;
    bool windows = false;
    uint32_t send_depth = 0;
    uint32_t recv_depth = 0;
    uint32_t max_sge = 0; ///< each also gives 16 bytes of inline data
    uint32_t srq_limit = 0;

    [[nodiscard]] int recv_cq() const { return one_cq ? 0 : 1; }
};

/// Where a datagram goes.
enum class Route { kPeer, kMarked, kWrongQkey, kControlledQkey, kNoSuchQp, kAhOfOtherPd };

struct Request {
    uint64_t id = 0;
    ibv_wr_opcode opcode = IBV_WR_SEND;
    unsigned flags = 0;
    std::vector<Span> local;
    Span remote;                 ///< also the key to invalidate, and what a window is bound to
    uint64_t remote_address = 0; ///< of remote.offset, under remote.key
    uint32_t immediate = 0;
    uint64_t compare_add = 0;
    uint64_t swap = 0;
    Key window = kWindow1;
    unsigned window_access = 0;
    Route route = Route::kPeer;
};

struct Receive {
    uint64_t id = 0;
    std::vector<Span> buffers;
};

/// What is wrong with a request.
enum class Flaw {
    kNone,
    kRefused,          ///< by the provider: too many SGEs, a full queue and so on
    kEarly,            ///< posted before RTS
    kFlushed,          ///< posted in ERR
    kOpcode,           ///< not one of this transport's
    kUcInvalidate,     ///< a LOCAL_INV on UC that is otherwise right
    kLocalKey,         ///< what it sends is not covered by its key
    kLandingKey,       ///< nor is the place for what it fetches
    kAddressHandle,    ///< of another PD
    kOversize,         ///< a datagram above the MTU
    kControlledQkey,   ///< a Q_Key with the high bit set
    kNoInitiatorDepth, ///< max_rd_atomic is 0
    kBind,
    kInvalidateKey,    ///< not a bound window of type 2
    kInvalidateOthers, ///< a window that another QP bound
    kUnheard,          ///< nobody takes the packets
    kMtu,              ///< longer than the smaller of two path MTUs that differ
    kQpAccess,         ///< the responder's access flags or read depth forbid it
    kRemoteKey,        ///< its key, PD, permission, or the bounds of a region
    kWindowBounds,     ///< outside a window, but inside the window's region
    kNoReceive,
    kShortReceive,
    kReceiveKey,
    kCqFull,    ///< its CQ is full, and as deep as the send queue
    kCqOverrun, ///< its CQ is full, and shallower
};

/// What was known when a list of requests was made. At most one of them has a flaw.
struct Facts {
    Flaw flaw = Flaw::kNone;
    size_t flawed = 0;                              ///< its index
    Receive receive;                                ///< the one that it meets, if the id is not 0
    std::array<std::vector<uint64_t>, 2> waiting{}; ///< in each QP's own receive queue by then
    std::vector<Span> undefined;                    ///< where it may have written part of its data
    bool first_contact = false;                     ///< nothing has reached the peer before
    uint64_t early = 0;                             ///< a request that was refused as kEarly
};

/// Receives for the other QP, then requests on this one. Each is one list, and may be empty.
struct Post {
    int qp = 0;
    std::vector<Receive> receives;
    std::vector<Request> requests;
    bool peer_doorbell = false; ///< spares the wait for a timer that would find the receives
    Facts facts;
};

/// One QP's side of a connection. The defaults start no timer.
struct Link {
    ibv_qp_state state = IBV_QPS_RTS;
    ibv_mtu mtu = IBV_MTU_1024;
    unsigned access = kRemoteAccess;
    uint32_t psn = 0;
    uint8_t max_rd_atomic = 1;
    uint8_t max_dest_rd_atomic = 1;
    uint8_t timeout = 0;
    uint8_t retry_cnt = 0;
    uint8_t rnr_retry = 0;
};

/// Takes both QPs through RESET to their links' states.
struct Connect {
    std::array<Link, 2> links;
};

/// To ERR or SQD, or to RTS from RTR or SQD.
struct Move {
    int qp = 0;
    ibv_qp_state state = IBV_QPS_ERR;
    bool notify = false;   ///< asks for SQ_DRAINED
    bool doorbell = false; ///< then rings the doorbell with no request
    uint64_t parked = 0;   ///< an empty, signalled WRITE that was posted in SQD
};

struct Arm {
    int cq = 0;
    bool solicited_only = false;
    bool holds_solicited = false; ///< a solicited message's completion is unpolled
};

struct ResizeCq {
    int cq = 0;
    int entries = 0;
};

struct ModifySrq {
    int mask = 0;
    ibv_srq_attr attr{};
};

/// Makes kOwn.
struct Register {
    Region region;
};

/// Frees kOwn or a window.
struct Release {
    Key key = kOwn;
    bool has_window = false;
};

struct DestroyQp {
    int qp = 0;
    bool has_window = false;
};

// Each of these makes an object with values that may be out of range, and destroys it.
struct TryCq {
    int entries = 0;
    int vector = 0;
};

struct TryQp {
    ibv_qp_type type = IBV_QPT_RC;
    ibv_qp_cap cap{};
};

struct TrySrq {
    ibv_srq_attr attr{};
};

struct TryMr {
    Region region;
    bool unmapped = false;
};

struct TryAh {
    uint8_t port = 1;
    bool global = true;
    bool unused_gid = false;
};

/// Takes a third QP, which carries no traffic, to a state, modifies it, and queries it.
struct TryModify {
    ibv_qp_state from = IBV_QPS_RESET;
    int mask = 0;
    ibv_qp_attr attr{};
};

using Action = std::variant<Post, Connect, Move, Arm, ResizeCq, ModifySrq, Register, Release,
                            DestroyQp, TryCq, TryQp, TrySrq, TryMr, TryAh, TryModify>;

/// What is done about completions after a step.
enum class Polling {
    kPoll,
    kLeave, ///< they stay for a later step
    kAwait, ///< a timer is running: wait for a send to complete
};

struct Step {
    Action action;
    Polling polling = Polling::kPoll;
};

struct Program {
    Setup setup;
    std::vector<Step> steps;
};

inline uint32_t length_of(const std::vector<Span> &spans)
{
    uint32_t length = 0;
    for (const Span &span : spans)
        length += span.length;
    return length;
}

/// The first `length` bytes of a list.
inline std::vector<Span> front_of(std::vector<Span> spans, uint32_t length)
{
    for (Span &span : spans) {
        span.length = span.length < length ? span.length : length;
        length -= span.length;
    }
    return spans;
}

constexpr bool is_send(ibv_wr_opcode opcode)
{
    return opcode == IBV_WR_SEND || opcode == IBV_WR_SEND_WITH_IMM ||
           opcode == IBV_WR_SEND_WITH_INV;
}

constexpr bool is_write(ibv_wr_opcode opcode)
{
    return opcode == IBV_WR_RDMA_WRITE || opcode == IBV_WR_RDMA_WRITE_WITH_IMM;
}

constexpr bool is_atomic(ibv_wr_opcode opcode)
{
    return opcode == IBV_WR_ATOMIC_CMP_AND_SWP || opcode == IBV_WR_ATOMIC_FETCH_AND_ADD;
}

constexpr bool is_fetch(ibv_wr_opcode opcode)
{
    return opcode == IBV_WR_RDMA_READ || is_atomic(opcode);
}

constexpr bool is_local(ibv_wr_opcode opcode)
{
    return opcode == IBV_WR_BIND_MW || opcode == IBV_WR_LOCAL_INV;
}

constexpr bool takes_receive(ibv_wr_opcode opcode)
{
    return is_send(opcode) || opcode == IBV_WR_RDMA_WRITE_WITH_IMM;
}

Program generate(uint64_t seed);

std::string describe(const Setup &setup);
std::string describe(const Step &step);

} // namespace differential
