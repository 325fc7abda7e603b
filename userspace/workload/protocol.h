// SPDX-License-Identifier: GPL-2.0
// What client and server say to each other. A message is a kind and then 64-bit words, and every
// request gets one reply: `done` with the words listed below, or `failed` with a text.
#pragma once

#include "workload/link.h"
#include "workload/peer.h"

#include <concepts>
#include <string>

namespace dca::workload {

enum class Kind : uint8_t {
    done,
    failed,
    hello,   ///< Hello; the reply is Welcome
    connect, ///< the client's next QPNs; the reply has the server's
    check,   ///< Transfers; the reply is the number of sends that have arrived
    goodbye,
};

struct Hello {
    uint32_t processes = 1;
    uint8_t read_depth = 1;
    Shape shape;
};

struct Welcome {
    uint8_t read_depth = 1;
    Targets targets;
};

/// Reading throws Error if the message is too short or a value is out of range.
class Message {
public:
    explicit Message(Kind kind) : words_{static_cast<uint64_t>(kind)} {}
    explicit Message(Words words);

    [[nodiscard]] Kind kind() const { return static_cast<Kind>(words_.front()); }
    [[nodiscard]] const Words &words() const { return words_; }
    [[nodiscard]] bool at_end() const { return next_ == words_.size(); }

    Message &put(uint64_t word);
    Message &put(const Hello &hello);
    Message &put(const Welcome &welcome);
    Message &put(const Transfer &transfer);
    Message &put_text(std::string_view text);

    template <std::unsigned_integral T>
    T take()
    {
        return static_cast<T>(take_word(std::numeric_limits<T>::max()));
    }
    Hello take_hello();
    Welcome take_welcome();
    Transfer take_transfer();
    std::string take_text();

private:
    uint64_t take_word(uint64_t most);
    template <typename Fields>
    void put_all(const Fields &fields);
    template <typename Fields>
    void take_all(const Fields &fields);

    Words words_;
    size_t next_ = 1;
};

} // namespace dca::workload
