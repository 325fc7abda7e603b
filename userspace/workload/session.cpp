// SPDX-License-Identifier: GPL-2.0
#include "workload/session.h"

#include "util/error.h"
#include "util/text.h"
#include "util/units.h"
#include "workload/limits.h"
#include "workload/schedule.h"

#include <fmt/core.h>

namespace dca::workload {
namespace {

/// The longest sleep while there may be something to post.
constexpr Duration nap = std::chrono::milliseconds(4);

verbs::Context open_device(const std::string &name)
{
    if (!name.empty())
        return verbs::open_device(name);
    const auto names = verbs::device_names();
    if (names.empty())
        throw Error("there is no RDMA device",
                    "Add one with 'rdma link add dca0 type dca netdev NETDEV', or ask "
                    "'rdma-dca-stat doctor'.");
    if (names.size() > 1)
        throw Error("there are several RDMA devices: " + join(names, ", "),
                    "Choose one with --device.");
    return verbs::open_device(names.front());
}

} // namespace

Session::Session(Spec spec)
    : spec_(std::move(spec)),
      server_(spec_.server.empty() ? nullptr : std::make_unique<RemotePeer>(spec_)),
      context_(server_ ? nullptr : open_device(spec_.device)),
      endpoint_(context(), spec_.shape, route()), responder_(endpoint_, spec_.timeout),
      requester_(endpoint_, server_ ? static_cast<Peer &>(*server_) : responder_, spec_.traffic.ops)
{
}

ibv_context *Session::context() const
{
    return server_ ? server_->context() : context_.get();
}

Route Session::route() const
{
    if (server_)
        return server_->route();
    Route route = loopback_route(context(), spec_.gid_index);
    route.read_depth = read_depth_for(spec_.traffic, context());
    return route;
}

// On one host, neighbours are connected, and an odd QP at the end is connected to itself.
uint32_t Session::peer_of(uint32_t qp) const
{
    return server_ ? qp : std::min(qp ^ 1, spec_.shape.qps - 1);
}

void Session::create_qps(const std::function<void()> &on_qp)
{
    while (endpoint_.size() < spec_.shape.qps) {
        endpoint_.add_qp();
        on_qp();
    }
}

void Session::connect_qps(const std::function<void()> &on_qp)
{
    uint32_t next = 0;
    const auto on_connected = [&] {
        responder_.post_receives(next++);
        on_qp();
    };
    if (server_)
        server_->connect(endpoint_, on_connected);
    while (next < endpoint_.size()) {
        endpoint_.connect(next, endpoint_.qp(peer_of(next))->qp_num);
        on_connected();
    }
}

void Session::drive(const std::function<bool()> &keep_going)
{
    Schedule schedule(spec_.traffic, spec_.shape.qps);
    const auto start = Clock::now();
    Duration last_progress{};
    for (bool going = true; going || requester_.in_flight() > 0;) {
        going = keep_going() && going;
        const Duration now = Clock::now() - start;
        going = going && !schedule.finished(now);
        for (auto qp = schedule.due(now); going && qp && requester_.try_post(*qp, peer_of(*qp));
             qp = schedule.due(now))
            schedule.advance();

        if (requester_.in_flight() == 0) {
            endpoint_.idle(going ? nap : Duration::zero());
            last_progress = now;
        } else if (requester_.reap(nap)) {
            last_progress = now;
        } else if (now - last_progress > spec_.timeout) {
            throw Error(fmt::format("no completion for {}, with {} in flight",
                                    format_duration(spec_.timeout),
                                    plural(requester_.in_flight(), "request")));
        }
    }
}

uint64_t Session::flush()
{
    uint64_t flushed = 0;
    for (uint32_t qp = 0; qp < spec_.traffic.flush; qp++) {
        requester_.flush(qp, spec_.timeout);
        flushed += 1 + responder_.collect_flushed(qp);
    }
    return flushed;
}

void Session::finish()
{
    if (server_)
        server_->say_goodbye();
}

} // namespace dca::workload
