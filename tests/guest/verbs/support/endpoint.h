// SPDX-License-Identifier: GPL-2.0
// An open device, and a QP with everything that it needs.
#pragma once

#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "support/system.h"
#include "workload/verbs/objects.h"
#include "workload/verbs/qp.h"

namespace dca::test {

using Bytes = std::vector<uint8_t>;

// Bytes that are never zero and differ with the seed and with their position.
Bytes pattern(size_t length, uint64_t seed);
// Says where the first difference is. Neither side may change meanwhile.
testing::AssertionResult same_bytes(std::span<const uint8_t> actual,
                                    std::span<const uint8_t> expected);

struct Node {
    explicit Node(std::string device, verbs::Family family = verbs::Family::kAny);

    // Takes and acknowledges the next asynchronous event.
    [[nodiscard]] std::optional<ibv_async_event> event(milliseconds limit = kPatience) const;
    // Passes over other events until this one comes.
    [[nodiscard]] testing::AssertionResult raises(ibv_event_type type) const;

    std::string name;
    verbs::Context context;
    verbs::Pd pd;
    verbs::Address address;
};

struct Shape {
    ibv_qp_type type = IBV_QPT_RC;
    uint32_t depth = 16;
    uint32_t max_sge = 1;
    uint32_t max_inline = 0;
    size_t memory = 4 * kPage;
    int cq_entries = 0; // 0: room for both queues
    ibv_comp_channel *channel = nullptr;
    ibv_srq *srq = nullptr;
    bool signal_all = false;
    uint64_t send_ops = 0;  // the IBV_QP_EX_WITH_ flags
    bool on_demand = false; // DCA_TEST_ON_DEMAND=1 sets it for all
};

// Offsets count from the start of the endpoint's memory, and of its peer's.
struct Request {
    ibv_wr_opcode opcode = IBV_WR_SEND;
    uint64_t id = 0;
    size_t offset = 0;
    uint32_t length = 64;
    size_t remote_offset = 0;
    unsigned flags = IBV_SEND_SIGNALED;
    uint32_t immediate = 0; // or the key to invalidate
    uint64_t compare_add = 0;
    uint64_t swap = 0;
    std::vector<ibv_sge> sges{}; // if any, in place of offset and length
};

// Where an endpoint's requests go. Tests of bad requests change it.
struct Target {
    uint64_t address = 0;
    uint32_t rkey = 0;
    uint32_t qpn = 0;
    uint32_t qkey = verbs::kQkey;
    verbs::Ah ah{};
};

struct Endpoint {
    explicit Endpoint(const Node &owner, const Shape &shape = {});

    [[nodiscard]] uint32_t qpn() const { return qp->qp_num; }
    [[nodiscard]] ibv_qp_state state() const { return verbs::query_state(qp.get()); }
    void move_to(ibv_qp_state next) const { verbs::set_state(qp.get(), next); }
    void aim_at(const verbs::Region &region);

    void post(const Request &request) const;
    void post(ibv_send_wr &wr) const;
    // These post to the SRQ if there is one.
    void receive(uint64_t id, size_t offset = 0, uint32_t length = kPage) const;
    void receive(uint64_t id, std::vector<ibv_sge> sges) const;

    [[nodiscard]] std::optional<ibv_wc> poll(milliseconds limit) const;
    // Throws if no completion comes.
    [[nodiscard]] ibv_wc next() const;
    // Whether the next completion is this one; `out` receives it.
    [[nodiscard]] testing::AssertionResult
    completes(uint64_t id, ibv_wc_status status = IBV_WC_SUCCESS, ibv_wc *out = nullptr) const;
    // Whether the next completions are those of first, first + 1, ...
    [[nodiscard]] testing::AssertionResult
    completes_all(uint64_t first, uint64_t count, ibv_wc_status status = IBV_WC_SUCCESS) const;
    // Posts the request and awaits it.
    [[nodiscard]] testing::AssertionResult performs(const Request &request,
                                                    ibv_wc_status status = IBV_WC_SUCCESS) const;
    [[nodiscard]] testing::AssertionResult stays_quiet() const;

    [[nodiscard]] std::span<uint8_t> bytes(size_t offset, size_t length) const
    {
        return memory.bytes().subspan(offset, length);
    }
    [[nodiscard]] uint64_t &word(size_t offset = 0) const;
    void fill(size_t offset, size_t length, uint64_t seed) const;
    [[nodiscard]] testing::AssertionResult holds(size_t offset, size_t length, uint64_t seed) const;
    [[nodiscard]] testing::AssertionResult untouched(size_t offset, size_t length) const;

    const Node *node;
    verbs::Region memory;
    verbs::Cq cq;
    verbs::Qp qp;
    Target target;
};

} // namespace dca::test
