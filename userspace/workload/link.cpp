// SPDX-License-Identifier: GPL-2.0
#include "workload/link.h"

#include "util/error.h"
#include "workload/limits.h"

#include <endian.h>
#include <fmt/core.h>
#include <poll.h>
#include <rdma/rdma_cma.h>

#include <algorithm>
#include <array>
#include <climits>

namespace dca::workload {
namespace {

constexpr uint32_t message_bytes = Link::max_words * sizeof(uint64_t);
constexpr uint8_t most_retries = 7;

CmId create_id(const std::string &host, uint16_t port, int flags)
{
    rdma_addrinfo hints{};
    hints.ai_flags = flags;
    hints.ai_port_space = RDMA_PS_TCP;
    rdma_addrinfo *found = nullptr;
    if (rdma_getaddrinfo(host.c_str(), std::to_string(port).c_str(), &hints, &found) != 0)
        throw Error(fmt::format("cannot resolve '{}'", host),
                    "Give an IP address or a host name, and check that rdma_ucm is loaded.");
    const verbs::Handle<rdma_addrinfo, rdma_freeaddrinfo> address(found);

    ibv_qp_init_attr init{};
    init.cap = {.max_send_wr = 16, .max_recv_wr = 1, .max_send_sge = 1, .max_recv_sge = 1};
    init.sq_sig_all = 1;
    rdma_cm_id *id = nullptr;
    if (rdma_create_ep(&id, address.get(), nullptr, &init) != 0)
        throw SystemError(errno, fmt::format("rdma_cm cannot use {} port {}", host, port),
                          "Check that rdma_ucm is loaded, that the port is free, and that the "
                          "address is on the network of an RDMA device (`rdma link`).");
    return CmId(id);
}

int poll_timeout(std::optional<Duration> patience)
{
    if (!patience)
        return -1;
    const auto time = std::chrono::ceil<std::chrono::milliseconds>(*patience);
    return static_cast<int>(std::min<int64_t>(time.count(), INT_MAX));
}

/// Returns whether any is readable.
bool wait_for(std::span<pollfd> watched, std::optional<Duration> patience)
{
    return TEMP_FAILURE_RETRY(::poll(watched.data(), watched.size(), poll_timeout(patience))) > 0;
}

std::span<uint64_t> words_in(const verbs::Region &region)
{
    return {static_cast<uint64_t *>(region.mr()->addr), Link::max_words};
}

rdma_conn_param connection_parameters()
{
    return {.retry_count = most_retries, .rnr_retry_count = most_retries};
}

} // namespace

void CmIdDeleter::operator()(rdma_cm_id *id) const noexcept
{
    rdma_destroy_ep(id);
}

Link::Link(CmId id)
    : id_(std::move(id)), inbox_(register_buffers(id_->pd, message_bytes, IBV_ACCESS_LOCAL_WRITE)),
      outbox_(register_buffers(id_->pd, message_bytes, IBV_ACCESS_LOCAL_WRITE))
{
    // By default, each lost packet would stall the run for seconds.
    uint8_t ack_timeout = Shape{}.ack_timeout;
    verbs::check(rdma_set_option(id_.get(), RDMA_OPTION_ID, RDMA_OPTION_ID_ACK_TIMEOUT,
                                 &ack_timeout, sizeof(ack_timeout)),
                 "cannot set the control connection's time-out");
    post_receive();
}

Link Link::connect(const std::string &host, uint16_t port)
{
    Link link(create_id(host, port, 0));
    rdma_conn_param parameters = connection_parameters();
    if (rdma_connect(link.id_.get(), &parameters) != 0)
        throw SystemError(errno, fmt::format("cannot connect to {} port {}", host, port),
                          fmt::format("Run 'rdma-dca-stat load --listen {}' there first.", host));
    return link;
}

ibv_context *Link::context() const
{
    return id_->verbs;
}

Route Link::route() const
{
    ibv_qp_attr attr{};
    attr.qp_state = IBV_QPS_RTR;
    int mask = 0;
    verbs::check(rdma_init_qp_attr(id_.get(), &attr, &mask), "cannot read the path to the peer");
    const ibv_ah_attr &path = attr.ah_attr;
    return {.local = verbs::address_at(context(), path.grh.sgid_index, id_->port_num),
            .remote = {.gid = path.grh.dgid, .lid = path.dlid},
            .mtu = attr.path_mtu};
}

void Link::post_receive()
{
    ibv_sge sge = inbox_.sge(0, message_bytes);
    ibv_recv_wr request{.sg_list = &sge, .num_sge = 1};
    ibv_recv_wr *refused = nullptr;
    verbs::check(ibv_post_recv(id_->qp, &request, &refused), "cannot listen to the peer");
}

// The peer has answered the last message, so the outbox is free. A send that fails flushes the
// receive, and shows there.
void Link::send(const Words &words)
{
    ibv_wc completion{};
    while (ibv_poll_cq(id_->send_cq, 1, &completion) > 0) {
    }

    const size_t count = std::min(words.size(), max_words);
    std::ranges::transform(std::span(words).first(count), words_in(outbox_).begin(),
                           [](uint64_t word) { return htobe64(word); });
    ibv_sge sge = outbox_.sge(0, static_cast<uint32_t>(count * sizeof(uint64_t)));
    ibv_send_wr request{.sg_list = &sge, .num_sge = 1, .opcode = IBV_WR_SEND};
    ibv_send_wr *refused = nullptr;
    verbs::check(ibv_post_send(id_->qp, &request, &refused), "cannot write to the peer");
}

std::optional<Words> Link::poll() const
{
    ibv_wc completion{};
    if (ibv_poll_cq(id_->recv_cq, 1, &completion) <= 0)
        return std::nullopt;
    if (completion.status != IBV_WC_SUCCESS)
        throw Error("the connection to the peer is broken");
    Words words(std::min(completion.byte_len, message_bytes) / sizeof(uint64_t));
    std::ranges::transform(words_in(inbox_).first(words.size()), words.begin(),
                           [](uint64_t word) { return be64toh(word); });
    return words;
}

Words Link::receive(std::optional<Duration> patience)
{
    // Once connected, rdma_cm has only bad news: a disconnection or the device's removal.
    std::array<pollfd, 2> watched{{{.fd = id_->recv_cq_channel->fd, .events = POLLIN},
                                   {.fd = id_->channel->fd, .events = POLLIN}}};
    for (;;) {
        verbs::check(ibv_req_notify_cq(id_->recv_cq, 0), "cannot arm a CQ");
        if (auto words = poll()) {
            post_receive();
            return std::move(*words);
        }
        if (watched[1].revents != 0)
            throw Error("the peer has gone");
        if (!wait_for(watched, patience))
            throw Error("the peer does not answer");
        if (watched[0].revents != 0)
            take_cq_event(id_->recv_cq_channel);
    }
}

Listener::Listener(const std::string &address, uint16_t port)
    : id_(create_id(address, port, RAI_PASSIVE))
{
    verbs::check(rdma_listen(id_.get(), max_processes), "cannot listen");
}

Link Listener::accept(std::optional<Duration> patience)
{
    std::array<pollfd, 1> watched{{{.fd = id_->channel->fd, .events = POLLIN}}};
    if (!wait_for(watched, patience))
        throw Error("not all of the client's processes connected");
    rdma_cm_id *id = nullptr;
    verbs::check(rdma_get_request(id_.get(), &id), "cannot take a connection request");
    Link link{CmId(id)};
    rdma_conn_param parameters = connection_parameters();
    verbs::check(rdma_accept(id, &parameters), "cannot accept a connection");
    return link;
}

} // namespace dca::workload
