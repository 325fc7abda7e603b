// SPDX-License-Identifier: GPL-2.0
// A simulated network under the module's own congestion control. Around that are models of a
// go-back-N requester, of the turns that QPs take, and of a responder. Times are in microseconds.
#pragma once

#include <deque>
#include <queue>
#include <random>
#include <tuple>
#include <vector>

#include "logic.h"

namespace simulation {

inline constexpr u64 kMs = 1000;
inline constexpr u64 kSecond = 1000 * kMs;

// One bottleneck that all senders share. Responses meet its faults and delay, but no queue.
struct Link {
    u64 packet_time = 100;
    u64 delay = 50;
    u64 depth = 10000; // of its queue, in packets
    double loss = 0;
    double reordering = 0;
    double duplication = 0;
};

struct Qp {
    size_t device = 0;
    u32 packets = 0;
    u64 timeout = 67 * kMs;
    u32 retry_cnt = 7;
    bool has_peer = true;
    u32 lose_once = UINT32_MAX; // the packet whose first copy is lost

    u64 ended = 0;
    bool failed = false;
    u32 timeouts = 0;

    // Packets count from 0 here. On the wire they start just before the PSNs go round.
    u32 una = 0, next = 0, high = 0, noted = 0, retries = 0;
    bool recovering = false, waiting = false;
    u64 timer = DCA_NEVER;
    dca_flight flight{};
    u32 expected = 0;
    bool nak_sent = false;
};

class Network {
public:
    Network(const Link &shape, u64 seed) : link(shape), random_(seed) {}

    // Returns its index in `qps`.
    size_t add(const Qp &qp);
    // Runs until every QP has ended, or for that long.
    void run(u64 duration = 3600 * kSecond);

    [[nodiscard]] u64 elapsed() const { return now_ - kBoot; }
    [[nodiscard]] const dca_window &window(size_t device = 0) const
    {
        return devices_.at(device).window;
    }

    Link link;
    std::vector<Qp> qps;
    u64 longest_queue = 0; // in time

private:
    static constexpr u64 kBoot = 100 * kSecond;

    enum class Kind { Run, Timer, Data, DataAskingForAck, Ack, Nak };
    struct Event {
        u64 at, order;
        Kind kind;
        size_t qp;
        u32 packet;

        bool operator<(const Event &other) const
        {
            return std::tie(at, order) > std::tie(other.at, other.order);
        }
    };
    struct Device {
        dca_window window;
        std::deque<size_t> line;
    };

    bool chance(double probability);
    void schedule(u64 at, Kind kind, size_t qp, u32 packet = 0);
    void carry(u64 from, Kind kind, size_t qp, u32 packet);
    void transmit(size_t id, u32 packet, bool ask);
    void respond(const Event &data);
    void take_response(const Event &response);
    void note_progress(Qp &qp);
    bool spend_retry(Qp &qp) const;
    bool begin_turn(size_t id);
    u32 take_window(size_t id);
    void turn(size_t id);
    void end_turn(size_t id, bool waits);

    std::minstd_rand random_;
    std::priority_queue<Event> events_;
    std::vector<Device> devices_;
    u64 now_ = kBoot, order_ = 0, link_free_ = 0;
};

} // namespace simulation
