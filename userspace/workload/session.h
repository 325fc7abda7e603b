// SPDX-License-Identifier: GPL-2.0
// One process's part of a run, from opening the device to the forced flush.
#pragma once

#include "workload/remote.h"
#include "workload/requester.h"
#include "workload/responder.h"

#include <functional>
#include <optional>

namespace dca::workload {

class Session {
public:
    /// Makes everything but the QPs.
    explicit Session(Spec spec);

    /// Both call `on_qp` after each QP.
    void create_qps(const std::function<void()> &on_qp);
    void connect_qps(const std::function<void()> &on_qp);

    /// Runs the traffic until it ends or `keep_going` returns false, and waits for what is in
    /// flight.
    void drive(const std::function<bool()> &keep_going);
    /// Forces the flushes that the spec asks for. Returns the number of flushed requests.
    uint64_t flush();
    void idle(Duration time) { endpoint_.idle(time); }
    /// Tells a server that the run ended as it should.
    void finish();

    [[nodiscard]] const char *device() const { return ibv_get_device_name(context()->device); }
    [[nodiscard]] const Totals &totals() const { return requester_.totals(); }

private:
    [[nodiscard]] ibv_context *context() const;
    [[nodiscard]] Route route() const;
    [[nodiscard]] uint32_t peer_of(uint32_t qp) const;

    Spec spec_;
    /// One of these two is set.
    std::unique_ptr<RemotePeer> server_;
    verbs::Context context_;
    Endpoint endpoint_;
    Responder responder_;
    Requester requester_;
};

} // namespace dca::workload
