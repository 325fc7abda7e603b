// SPDX-License-Identifier: GPL-2.0
// One program's objects on one device, and its steps there.
#pragma once

#include "barrier.h"
#include "outcome.h"
#include "workload/verbs/qp.h"

namespace differential {

class Execution {
public:
    Execution(const Device &device, const Barrier &barrier, const Setup &setup);
    Execution(const Execution &) = delete;
    Execution &operator=(const Execution &) = delete;

    Outcome run(const Step &step);

private:
    // ibv_dealloc_mw() is static, so no type in a header may name it.
    static int free_window(ibv_mw *window) { return ibv_dealloc_mw(window); }
    using Window = verbs::Handle<ibv_mw, free_window>;

    // execution.cpp
    [[nodiscard]] verbs::Qp make_qp() const;
    [[nodiscard]] verbs::Connection connection(const Link &link) const;
    void walk(ibv_qp *qp, const Link &link, const verbs::Connection &connection) const;
    void note(std::string_view name, int64_t number) { outcome_.values.push_back({name, number}); }
    void note_srq(ibv_srq *srq);
    void act(const Connect &connect);
    void act(const Move &move);
    void act(const Arm &arm);
    void act(const ResizeCq &resize);
    void act(const ModifySrq &modify);
    void act(const Register &step);
    void act(const Release &release);
    void act(const DestroyQp &destroy);

    // posting.cpp
    [[nodiscard]] std::vector<ibv_sge> sges_of(const std::vector<Span> &spans, bool mapped) const;
    void fill(ibv_send_wr &wr, const Request &request, int qp);
    void post_receives(int qp, const std::vector<Receive> &receives);
    void post_requests(const Post &post);
    void ring_doorbell(int qp);
    void act(const Post &post);

    // probing.cpp
    template <typename Handle>
    Handle attempt(typename Handle::pointer object);
    void act(const TryCq &probe);
    void act(const TryQp &probe);
    void act(const TrySrq &probe);
    void act(const TryMr &probe);
    void act(const TryAh &probe);
    void act(const TryModify &probe);

    // observing.cpp
    [[nodiscard]] int number_of(uint32_t qpn) const;
    void take_header(const Receive &receive, Completion &completion) const;
    void record(const ibv_wc &wc);
    void poll_cqs();
    void take_events();
    void observe(Polling polling);

    const Device &device_;
    const Barrier &barrier_;
    const Setup setup_;
    std::array<uint32_t, kKeyCount> keys_;
    std::array<verbs::Cq, 2> cqs_;
    verbs::Srq srq_;
    std::array<verbs::Qp, 2> qps_;
    std::array<uint32_t, 2> qpns_{};
    verbs::Qp spare_qp_; ///< for TryModify
    verbs::Mr own_;
    std::array<Window, 2> windows_;
    ibv_mr bound_region_{}; ///< a bind takes only the key from it
    std::array<Link, 2> links_{};
    std::vector<Receive> receives_; ///< all that were posted
    Outcome outcome_;
};

} // namespace differential
