// SPDX-License-Identifier: GPL-2.0
// One step's two outcomes, and the rules that know the differences in docs/differences.md.
//
// A rule never excuses a step. It checks the operation, its preconditions and what both devices
// did, and then edits rxe's outcome into the one that the table promises of us. The two must be
// equal once every rule has had its turn.
#pragma once

#include <span>

#include "outcome.h"
#include "program.h"

namespace differential {

enum class Arming { kNone, kSolicited, kAny };

struct Comparison {
    const Setup &setup;
    const Step &step;
    std::array<ibv_qp_state, 2> states_before;
    std::array<Arming, 2> armed;
    std::span<const uint8_t> memory_before; ///< kept only for a step with a flaw
    const Outcome &ours;
    std::span<const uint8_t> our_memory;
    Outcome expected; ///< rxe's, to begin with
    std::span<uint8_t> expected_memory;

    template <typename T>
    [[nodiscard]] const T *action() const
    {
        return std::get_if<T>(&step.action);
    }

    // For steps that post requests.
    [[nodiscard]] Flaw flaw() const;
    [[nodiscard]] const Facts &facts() const { return action<Post>()->facts; }
    [[nodiscard]] const Request &request() const;
    [[nodiscard]] int requester() const { return action<Post>()->qp; }
    [[nodiscard]] int responder() const { return 1 - requester(); }
    [[nodiscard]] bool is(ibv_qp_type type) const { return setup.type == type; }

    /// Whether a request or receive ended so on each device. kNever: it did not complete.
    [[nodiscard]] bool ended(uint64_t id, int on_rxe, int on_ours) const;
    static constexpr int kNever = -1;
    /// Asks it of the expected completions.
    [[nodiscard]] bool any_on_cq(int cq, bool (*predicate)(const Completion &)) const;

    // The edits. Those that return a bool first check what both devices did.
    bool change_status(uint64_t id, int on_rxe, ibv_wc_status on_ours);
    void add_send(int qp, const Completion &completion);
    void add_receive(int qp, const Completion &completion);
    void remove(uint64_t id);
    /// Also takes back the completion event that it alone raised.
    void remove_receive(uint64_t id);
    bool add_event(const Event &event);
    /// The flawed request fails, and its QP with it.
    void fail_request(ibv_wc_status status);
    /// Moves a QP to ERR, which flushes its receives, those in facts().waiting.
    void fail_qp(int qp);
    void restore_memory();
    /// Takes our bytes of these spans. Returns whether any differed.
    bool take_memory(const std::vector<Span> &spans);
    bool change_value(std::string_view name, int64_t on_rxe, int64_t on_ours);
};

const Completion *find(const Outcome &outcome, uint64_t id);

struct Rule {
    std::string_view name; ///< of its row in the table, which may have several rules
    bool (*apply)(Comparison &);
    enum {
        kGoOn,
        kStop, ///< the devices are left in different states, so the program ends
    } then;
};

/// In the order in which they apply.
std::span<const Rule> error_rules();
std::span<const Rule> queue_rules();
std::span<const Rule> attribute_rules();

} // namespace differential
