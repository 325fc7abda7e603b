// SPDX-License-Identifier: GPL-2.0
#include "workload/protocol.h"

#include "util/error.h"
#include "util/text.h"

#include <tuple>

namespace dca::workload {
namespace {

/// "dcaload" and a version.
constexpr uint64_t signature = 0x6463616c6f616401;

[[noreturn]] void refuse()
{
    throw Error("the peer sent a message that makes no sense",
                "Run the same version of 'rdma-dca-stat load' on both hosts.");
}

// The fields in their order on the wire, for writing and for reading.

auto hello_fields(auto &hello)
{
    auto &shape = hello.shape;
    return std::tie(hello.processes, hello.read_depth, shape.qps, shape.depth, shape.receives,
                    shape.min_size, shape.max_size, shape.window, shape.ack_timeout, shape.datagram,
                    shape.srq, shape.random_receives, shape.seed);
}

auto welcome_fields(auto &welcome)
{
    auto &[text, slots, words] = welcome.targets;
    return std::tie(welcome.read_depth, text.address, text.rkey, slots.address, slots.rkey,
                    words.address, words.rkey);
}

} // namespace

Message::Message(Words words) : words_(std::move(words))
{
    if (words_.empty() || words_.front() > static_cast<uint64_t>(Kind::goodbye))
        refuse();
}

template <typename Fields>
void Message::put_all(const Fields &fields)
{
    std::apply([this](const auto &...field) { (put(uint64_t{field}), ...); }, fields);
}

template <typename Fields>
void Message::take_all(const Fields &fields)
{
    std::apply([this]<typename... T>(T &...field) { ((field = this->take<T>()), ...); }, fields);
}

Message &Message::put(uint64_t word)
{
    words_.push_back(word);
    return *this;
}

uint64_t Message::take_word(uint64_t most)
{
    if (at_end() || words_[next_] > most)
        refuse();
    return words_[next_++];
}

Message &Message::put(const Hello &hello)
{
    put(signature).put_all(hello_fields(hello));
    return *this;
}

Hello Message::take_hello()
{
    if (kind() != Kind::hello || take<uint64_t>() != signature)
        refuse();
    Hello hello;
    take_all(hello_fields(hello));
    if (hello.processes == 0 || hello.processes > max_processes)
        refuse();
    validate(hello.shape);
    return hello;
}

Message &Message::put(const Welcome &welcome)
{
    put_all(welcome_fields(welcome));
    return *this;
}

Welcome Message::take_welcome()
{
    Welcome welcome;
    take_all(welcome_fields(welcome));
    return welcome;
}

Message &Message::put(const Transfer &transfer)
{
    put(static_cast<uint64_t>(transfer.op));
    return put(transfer.qp).put(transfer.number).put(transfer.slot);
}

Transfer Message::take_transfer()
{
    Transfer transfer{.op = static_cast<Op>(take_word(op_count - 1))};
    take_all(std::tie(transfer.qp, transfer.number, transfer.slot));
    return transfer;
}

Message &Message::put_text(std::string_view text)
{
    for (const char c : text.substr(0, Link::max_words - words_.size()))
        put(static_cast<unsigned char>(c));
    return *this;
}

std::string Message::take_text()
{
    std::string text;
    while (!at_end())
        text += static_cast<char>(take<uint8_t>());
    return printable(text);
}

} // namespace dca::workload
