// SPDX-License-Identifier: GPL-2.0
// Making up lists of requests and receives, and entering them in the model.
#pragma once

#include "model.h"
#include "random.h"

namespace differential {

class Traffic {
public:
    Traffic(Random &random, Model &model) : random_(random), model_(model) {}

    /// Up to five requests, with receives for them. Unless `flawless`, one may have a flaw.
    Post requests(int qp, bool flawless);
    /// The same, starting with a bind.
    Post bind(int qp);
    /// Receives that the peer of `qp` will keep for later, at times more than fit.
    Post receives(int qp);
    /// Requests that move no data, and whose completions are all that they leave.
    Post empty_requests(int qp, uint32_t count, Flaw flaw = Flaw::kNone);

    /// A signalled SEND of one packet, and a receive that takes it. The model sees neither.
    Request plain_send();
    Receive plain_receive();

    /// Whether the devices may now be in states that cannot be compared.
    [[nodiscard]] bool has_ended() const { return ended_; }

private:
    bool odd() { return random_.percent(oddity_); }
    Key any_key();
    ibv_wr_opcode any_opcode();
    uint32_t message_length(int qp, ibv_wr_opcode opcode);
    Span place(Zone zone, uint32_t length, Key key);
    std::vector<Span> scatter(Zone zone, uint32_t length);
    Key target_key();
    void aim(Request &request, uint32_t length);
    void fill_bind(Request &request);
    void fill_transfer(const Post &post, Request &request);
    Request make_request(const Post &post, ibv_wr_opcode opcode);
    Receive make_receive(uint32_t length);

    [[nodiscard]] bool is_safe(const Post &post, const Request &request, Flaw flaw) const;
    [[nodiscard]] bool ends_program(int qp, const Request &request, Flaw flaw) const;
    bool try_append(Post &post, ibv_wr_opcode opcode, bool flawless);
    void record(Post &post, const Request &request, Flaw flaw);
    void append_doomed(Post &post);
    Post make_list(int qp, bool flawless, bool starts_with_bind);

    Random &random_;
    Model &model_;
    uint64_t last_id_ = 0;
    uint32_t oddity_ = 0;     ///< the chance in 100 that a choice is a wild one
    uint32_t room_ = 0;       ///< for more receives in this step
    uint32_t inbox_used_ = 0; ///< by datagrams
    bool ended_ = false;
};

} // namespace differential
