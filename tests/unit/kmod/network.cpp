// SPDX-License-Identifier: GPL-2.0
#include "network.h"

#include <algorithm>

namespace simulation {
namespace {

constexpr u64 kTick = 4 * kMs;

u32 psn(u32 packet)
{
    return dca_psn_add(DCA_PSN_MASK - 20, packet);
}

dca_patience patience(const Qp &qp)
{
    return {qp.timeout, qp.timeout * (qp.retry_cnt + 1)};
}

} // namespace

size_t Network::add(const Qp &qp)
{
    while (devices_.size() <= qp.device) {
        dca_window_init(&devices_.emplace_back().window, random_());
    }
    qps.push_back(qp);
    schedule(now_, Kind::Run, qps.size() - 1);
    return qps.size() - 1;
}

void Network::run(u64 duration)
{
    const u64 end = now_ + duration;
    while (!events_.empty() && events_.top().at <= end) {
        const Event event = events_.top();
        events_.pop();
        now_ = event.at;
        Qp &qp = qps[event.qp];
        if (event.kind == Kind::Data || event.kind == Kind::DataAskingForAck) {
            respond(event);
        } else if (qp.ended != 0) {
            continue;
        } else if (event.kind == Kind::Ack || event.kind == Kind::Nak) {
            take_response(event);
        } else if (event.kind == Kind::Run || qp.timer == now_) {
            qp.timer = event.kind == Kind::Timer ? DCA_NEVER : qp.timer;
            turn(event.qp);
        }
    }
}

bool Network::chance(double probability)
{
    return probability > 0 &&
           static_cast<double>(random_()) < probability * std::minstd_rand::max();
}

void Network::schedule(u64 at, Kind kind, size_t qp, u32 packet)
{
    events_.push({at, order_++, kind, qp, packet});
}

void Network::carry(u64 from, Kind kind, size_t qp, u32 packet)
{
    for (int copies = chance(link.duplication) ? 2 : 1; copies > 0; --copies) {
        const u64 detour = chance(link.reordering) ? random_() % (3 * link.packet_time + kMs) : 0;
        if (!chance(link.loss)) {
            schedule(from + link.delay + detour, kind, qp, packet);
        }
    }
}

void Network::transmit(size_t id, u32 packet, bool ask)
{
    Qp &qp = qps[id];
    if (ask) {
        dca_flight_time(&qp.flight, psn(packet), packet != qp.high, now_);
    }
    link_free_ = std::max(link_free_, now_);
    longest_queue = std::max(longest_queue, link_free_ - now_);
    if (link_free_ - now_ >= link.depth * link.packet_time) {
        return;
    }
    link_free_ += link.packet_time;
    if (packet != qp.lose_once || packet != qp.high) {
        carry(link_free_, ask ? Kind::DataAskingForAck : Kind::Data, id, packet);
    }
}

// A response carries the next packet that its sender expects.
void Network::respond(const Event &data)
{
    Qp &qp = qps[data.qp];
    if (!qp.has_peer) {
        return;
    }
    if (data.packet > qp.expected) {
        if (!qp.nak_sent) {
            carry(now_, Kind::Nak, data.qp, qp.expected);
        }
        qp.nak_sent = true;
        return;
    }
    const bool fresh = data.packet == qp.expected;
    if (fresh) {
        ++qp.expected;
        qp.nak_sent = false;
    }
    if (!fresh || data.kind == Kind::DataAskingForAck) {
        carry(now_, Kind::Ack, data.qp, qp.expected);
    }
}

void Network::note_progress(Qp &qp)
{
    const dca_patience allowed = patience(qp);
    if (qp.una != qp.noted && qp.flight.outstanding != 0) {
        dca_flight_acked(&qp.flight, &devices_[qp.device].window, psn(qp.una), qp.una - qp.noted,
                         &allowed, now_);
    }
    qp.noted = qp.una;
}

bool Network::spend_retry(Qp &qp) const
{
    qp.failed = qp.retries++ == qp.retry_cnt;
    return !qp.failed;
}

void Network::take_response(const Event &response)
{
    Qp &qp = qps[response.qp];
    dca_window &window = devices_[qp.device].window;
    if (response.packet < qp.una) {
        return;
    }
    if (response.packet > qp.una) {
        qp.una = response.packet;
        qp.next = std::max(qp.next, qp.una);
        qp.retries = 0;
        qp.recovering = false;
    }
    if (response.kind == Kind::Nak && !qp.recovering && qp.una != qp.high && spend_retry(qp)) {
        qp.recovering = true;
        qp.next = qp.una;
        note_progress(qp);
        dca_flight_abandon(&qp.flight, &window);
        dca_window_congested(&window, now_);
        dca_flight_start(&qp.flight, &window, now_);
    }
    turn(response.qp);
}

// Returns whether a packet may go out of turn.
bool Network::begin_turn(size_t id)
{
    Qp &qp = qps[id];
    dca_window &window = devices_[qp.device].window;
    const dca_patience allowed = patience(qp);

    note_progress(qp);
    if (qp.flight.outstanding == 0 && !qp.waiting) {
        dca_flight_start(&qp.flight, &window, now_);
        return false;
    }
    const dca_alarm alarm = dca_flight_check(&qp.flight, &window, &allowed, now_);
    if (alarm == DCA_ALARM_QUEUED) {
        qp.retries = 0;
    }
    qp.timeouts += alarm == DCA_ALARM_TIMEOUT ? 1 : 0;
    if (alarm == DCA_ALARM_PROBE || (alarm == DCA_ALARM_TIMEOUT && spend_retry(qp))) {
        transmit(id, qp.una, true);
        if (qp.next - 1 != qp.una) {
            transmit(id, qp.next - 1, true);
        }
    }
    return alarm == DCA_ALARM_STARVED;
}

u32 Network::take_window(size_t id)
{
    Qp &qp = qps[id];
    auto &[window, line] = devices_[qp.device];

    dca_flight_set(&qp.flight, &window, qp.next - qp.una, false);
    if (!qp.waiting) {
        line.push_back(id);
    }
    qp.waiting = line.front() != id || !dca_window_has_room(&window);
    if (qp.waiting) {
        return 0;
    }
    line.pop_front();
    if (qp.next == qp.una) {
        dca_flight_start(&qp.flight, &window, now_);
    }
    return dca_window_quantum(&window);
}

void Network::turn(size_t id)
{
    Qp &qp = qps[id];
    u32 credits = !qp.failed && begin_turn(id) ? 1 : 0;
    bool waits = false;

    while (!qp.failed && qp.next < qp.packets && (credits != 0 || !qp.flight.silent)) {
        credits = credits != 0 ? credits : take_window(id);
        waits = credits == 0;
        if (waits) {
            break;
        }
        transmit(id, qp.next, --credits == 0 || qp.next + 1 == qp.packets);
        qp.high = std::max(qp.high, ++qp.next);
    }
    end_turn(id, waits);
}

void Network::end_turn(size_t id, bool waits)
{
    Qp &qp = qps[id];
    auto &[window, line] = devices_[qp.device];
    const dca_patience allowed = patience(qp);

    if (qp.waiting && !waits) {
        std::erase(line, id);
    }
    qp.waiting = waits;
    dca_flight_set(&qp.flight, &window, qp.failed ? 0 : qp.next - qp.una, qp.flight.silent);
    if (!line.empty() && dca_window_has_room(&window)) {
        schedule(now_ + 10, Kind::Run, line.front());
    }
    if (qp.failed || qp.una == qp.packets) {
        qp.ended = elapsed();
        return;
    }

    const u64 deadline = dca_flight_deadline(&qp.flight, &window, &allowed);
    const u64 tick = (std::max(deadline, now_) / kTick + 1) * kTick;
    if (deadline != DCA_NEVER && tick < qp.timer) {
        qp.timer = tick;
        schedule(tick, Kind::Timer, id);
    }
}

} // namespace simulation
