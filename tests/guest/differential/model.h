// SPDX-License-Identifier: GPL-2.0
// What a program has done so far, as its generator sees it. The model steers, and tells what is
// wrong with a request. It never says what a device should answer: the other device does.
#pragma once

#include <deque>

#include "program.h"

namespace differential {

/// What a key allows.
struct Grant {
    bool valid = false;
    Span span;           ///< a window's has the key of its region
    unsigned access = 0; ///< may include IBV_ACCESS_ZERO_BASED
    int qp = -1;         ///< that bound a window of type 2

    [[nodiscard]] bool covers(const Span &part) const
    {
        return part.offset >= span.offset && part.offset + part.length <= span.offset + span.length;
    }
};

struct ReceiveQueue {
    std::deque<Receive> waiting;
    uint32_t depth = 0;
    bool fetched = false; ///< the oldest was too short for a datagram, and has left our ring
};

struct QpModel {
    Link link;
    ReceiveQueue own;
    uint32_t posted = 0; ///< requests since RESET
    bool stuck = false;  ///< it waits for an answer that will not come
    bool contacted = false;
};

class Model {
public:
    explicit Model(const Setup &setup);

    ReceiveQueue &queue(int qp) { return setup.srq ? shared : qps[qp].own; }
    [[nodiscard]] const ReceiveQueue &queue(int qp) const
    {
        return setup.srq ? shared : qps[qp].own;
    }

    [[nodiscard]] uint32_t mtu(int qp) const;
    [[nodiscard]] bool listens(int qp) const;
    [[nodiscard]] bool has_window(Key region) const;

    /// Everything that is wrong with a request that has `ahead` others before it in its list.
    [[nodiscard]] std::vector<Flaw> flaws(int qp, const Request &request, size_t ahead) const;

    /// What a request may write before its flaw stops it. No key forbids any of it.
    [[nodiscard]] std::vector<Span> undefined_after(int qp, const Request &request,
                                                    Flaw flaw) const;

    /// Returns whether the provider takes it.
    bool post(int qp, const Receive &receive);
    void post(int qp, const Request &request, Flaw flaw);
    void connect(const Connect &connect);
    void fail(int qp);
    void modify(const ModifySrq &modify);

    Setup setup;
    std::array<Grant, kKeyCount> grants{};
    std::array<bool, kKeyCount> allocated{}; ///< for windows, bound or not
    std::array<QpModel, 2> qps{};
    ReceiveQueue shared;
    uint32_t srq_limit = 0;

private:
    [[nodiscard]] bool allows_local(const Span &span, unsigned access) const;
    [[nodiscard]] bool allows_local(const std::vector<Span> &spans, uint32_t length,
                                    unsigned access) const;
    [[nodiscard]] bool is_refused(const Request &request, size_t ahead) const;
    [[nodiscard]] Flaw bind_flaw(const Request &request) const;
    [[nodiscard]] Flaw invalidate_flaw(int qp, Key key) const;
    [[nodiscard]] Flaw requester_flaw(int qp, const Request &request) const;
    [[nodiscard]] Flaw path_flaw(int qp, const Request &request) const;
    [[nodiscard]] Flaw access_flaw(int peer, const Request &request) const;
    [[nodiscard]] Flaw key_flaw(int peer, const Request &request) const;
    [[nodiscard]] Flaw receive_flaw(int peer, const Request &request) const;
    void take_receive(int qp);
    void carry_out(int qp, const Request &request);
};

} // namespace differential
