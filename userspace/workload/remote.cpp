// SPDX-License-Identifier: GPL-2.0
#include "workload/remote.h"

#include "util/error.h"
#include "workload/limits.h"
#include "workload/responder.h"

#include <fmt/core.h>

#include <algorithm>
#include <future>

namespace dca::workload {
namespace {

constexpr uint32_t qps_per_message = 64;
/// Long enough for every retry of a message.
constexpr Duration linger = std::chrono::seconds(3);

std::string explain(const std::exception &error)
{
    const auto *mendable = dynamic_cast<const Error *>(&error);
    if (mendable == nullptr || mendable->mend().empty())
        return error.what();
    return fmt::format("{}. {}", error.what(), mendable->mend());
}

/// The server's side of one of the client's processes.
class Service {
public:
    Service(Link &link, const Hello &hello, Duration timeout)
        : link_(link), route_(agreed_route(link, hello)),
          endpoint_(link.context(), hello.shape, route_), responder_(endpoint_, timeout)
    {
    }

    Served run()
    {
        link_.send(
            Message(Kind::done).put(Welcome{route_.read_depth, responder_.targets()}).words());
        for (;;) {
            Message request(link_.receive(std::nullopt));
            if (request.kind() == Kind::goodbye)
                return {ibv_get_device_name(link_.context()->device), endpoint_.size(), messages_};
            link_.send(
                (request.kind() == Kind::connect ? connect(request) : check(request)).words());
        }
    }

private:
    static Route agreed_route(const Link &link, const Hello &hello)
    {
        Route route = link.route();
        route.read_depth = std::min(hello.read_depth, deepest_reads(link.context()));
        return route;
    }

    Message connect(Message &request)
    {
        Message reply(Kind::done);
        while (!request.at_end()) {
            const uint32_t index = endpoint_.size();
            if (index == endpoint_.shape().qps)
                throw Error("the client asks for more QPs than it announced");
            reply.put(endpoint_.add_qp()->qp_num);
            endpoint_.connect(index, request.take<uint32_t>());
            responder_.post_receives(index);
        }
        return reply;
    }

    Message check(Message &request)
    {
        std::vector<Transfer> transfers;
        while (!request.at_end())
            transfers.push_back(request.take_transfer());
        messages_ += transfers.size();
        return Message(Kind::done).put(responder_.check(transfers));
    }

    Link &link_;
    Route route_;
    Endpoint endpoint_;
    Responder responder_;
    uint64_t messages_ = 0;
};

/// The client hangs up once it has the last word. Hanging up first could lose it.
void send_last(Link &link, const Message &message) noexcept
try {
    link.send(message.words());
    link.receive(linger);
} catch (const std::exception &) {
    return;
}

/// Tells the client why `step` failed, if it does.
template <typename Step>
auto reporting_to(Link &link, const Step &step)
try {
    return step();
} catch (const std::exception &error) {
    send_last(link, Message(Kind::failed).put_text(explain(error)));
    throw;
}

Served serve_process(Link link, const Hello &hello, Duration timeout)
{
    // The QPs outlive the goodbye, so that the client does not wait for their destruction.
    std::optional<Service> service;
    Served served = reporting_to(link, [&] { return service.emplace(link, hello, timeout).run(); });
    send_last(link, Message(Kind::done));
    return served;
}

} // namespace

RemotePeer::RemotePeer(const Spec &spec)
    : link_(Link::connect(spec.server, spec.port)), timeout_(spec.timeout)
{
    const std::string device = ibv_get_device_name(context()->device);
    if (!spec.device.empty() && spec.device != device)
        throw Error(
            fmt::format("{} is reached through {}, not {}", spec.server, device, spec.device),
            "Leave out --device, or change the route.");
    const Hello hello{spec.processes, read_depth_for(spec.traffic, context()), spec.shape};
    welcome_ = ask(Message(Kind::hello).put(hello)).take_welcome();
}

Route RemotePeer::route() const
{
    Route route = link_.route();
    route.read_depth = welcome_.read_depth;
    return route;
}

Message RemotePeer::ask(const Message &request)
{
    link_.send(request.words());
    Message reply(link_.receive(timeout_));
    if (reply.kind() != Kind::done)
        throw Error("on the server: " + reply.take_text());
    return reply;
}

void RemotePeer::connect(Endpoint &endpoint, const std::function<void()> &on_connected)
{
    for (uint32_t first = 0; first < endpoint.size(); first += qps_per_message) {
        const uint32_t end = std::min(first + qps_per_message, endpoint.size());
        Message request(Kind::connect);
        for (uint32_t index = first; index < end; index++)
            request.put(endpoint.qp(index)->qp_num);
        Message reply = ask(request);
        for (uint32_t index = first; index < end; index++) {
            endpoint.connect(index, reply.take<uint32_t>());
            on_connected();
        }
    }
}

uint64_t RemotePeer::check(std::span<const Transfer> transfers)
{
    Message request(Kind::check);
    for (const Transfer &transfer : transfers)
        request.put(transfer);
    return ask(request).take<uint64_t>();
}

void RemotePeer::say_goodbye()
{
    ask(Message(Kind::goodbye));
}

Served serve(Listener &listener, Duration timeout)
{
    std::vector<std::future<Served>> threads;
    for (uint32_t expected = 1; threads.size() < expected;) {
        Link link = listener.accept(threads.empty() ? std::nullopt : std::optional(timeout));
        const Hello hello =
            reporting_to(link, [&] { return Message(link.receive(timeout)).take_hello(); });
        expected = hello.processes;
        threads.push_back(
            std::async(std::launch::async, serve_process, std::move(link), hello, timeout));
    }

    Served total;
    for (auto &thread : threads) {
        const Served part = thread.get();
        total = {part.device, total.qps + part.qps, total.messages + part.messages};
    }
    return total;
}

} // namespace dca::workload
