// SPDX-License-Identifier: GPL-2.0
// The control connection between two hosts, made by rdma_cm. The two ends take turns to speak.
#pragma once

#include "workload/endpoint.h"
#include "workload/verbs/region.h"

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

struct rdma_cm_id;

namespace dca::workload {

using Words = std::vector<uint64_t>;

struct CmIdDeleter {
    void operator()(rdma_cm_id *id) const noexcept;
};
using CmId = std::unique_ptr<rdma_cm_id, CmIdDeleter>;

class Link {
public:
    static constexpr size_t max_words = 512;

    static Link connect(const std::string &host, uint16_t port);

    [[nodiscard]] ibv_context *context() const;
    /// The path that rdma_cm found.
    [[nodiscard]] Route route() const;

    void send(const Words &words);
    /// Throws if the peer has gone, or is silent for longer than `patience`.
    Words receive(std::optional<Duration> patience);

private:
    friend class Listener;

    explicit Link(CmId id);
    void post_receive();
    [[nodiscard]] std::optional<Words> poll() const;

    CmId id_;
    verbs::Region inbox_;
    verbs::Region outbox_;
};

class Listener {
public:
    Listener(const std::string &address, uint16_t port);

    /// Throws if no client comes within `patience`.
    Link accept(std::optional<Duration> patience);

private:
    CmId id_;
};

} // namespace dca::workload
