// SPDX-License-Identifier: GPL-2.0
// A run between two hosts. The client makes all the requests; the server holds the other end of
// each connection, and verifies what arrives.
#pragma once

#include "workload/protocol.h"

#include <functional>

namespace dca::workload {

/// The server, as the client sees it.
class RemotePeer final : public Peer {
public:
    /// Connects, and agrees on the run.
    explicit RemotePeer(const Spec &spec);

    [[nodiscard]] ibv_context *context() const { return link_.context(); }
    [[nodiscard]] Route route() const;

    /// Has the server connect a QP to each of `endpoint`'s, and connects those in turn.
    void connect(Endpoint &endpoint, const std::function<void()> &on_connected);
    void say_goodbye();

    [[nodiscard]] Targets targets() const override { return welcome_.targets; }
    uint64_t check(std::span<const Transfer> transfers) override;

private:
    Message ask(const Message &request);

    Link link_;
    Duration timeout_;
    Welcome welcome_;
};

struct Served {
    std::string device;
    uint64_t qps = 0;
    uint64_t messages = 0;
};

/// Serves one run of one client, with a thread for each of its processes.
Served serve(Listener &listener, Duration timeout);

} // namespace dca::workload
