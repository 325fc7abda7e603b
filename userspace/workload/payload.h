// SPDX-License-Identifier: GPL-2.0
// What each message holds. It is a function of the seed and the message's key alone, so the end
// that receives a message can check it with no copy and no state for each QP.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <stdexcept>
#include <vector>

#include "workload/spec.h"

namespace dca::workload {

/// The device delivered something other than what was sent.
class Corruption : public std::runtime_error {
public:
    explicit Corruption(const std::string &what) : runtime_error("verification failed: " + what) {}
};

/// A well-mixed function of both arguments.
uint64_t hash(uint64_t seed, uint64_t value);

/// The key of a QP's Nth message.
constexpr uint64_t message_key(uint32_t qp, uint32_t number)
{
    return uint64_t{qp} << 32 | number;
}

/// Every message is a slice of one text that has no zero byte, and lands in a buffer that is all
/// zero. So a byte that was not delivered never passes for one that was.
class Payload {
public:
    /// This many bytes after a message have to stay zero.
    static constexpr size_t guard_bytes = 64;

    struct Slice {
        size_t offset;
        uint32_t length;
    };

    explicit Payload(const Shape &shape);

    [[nodiscard]] std::span<const uint8_t> text() const { return text_; }
    [[nodiscard]] Slice slice(uint64_t key) const;
    /// Checks that `buffer` starts with the message and its guard, and zeroes it for the next one.
    void consume(uint64_t key, std::span<uint8_t> buffer) const;

    /// What the word that atomics aim at holds between two of them; never zero.
    [[nodiscard]] uint64_t resting_word(uint32_t slot) const { return hash(~seed_, slot) | 1; }
    [[nodiscard]] uint64_t operand(uint64_t key) const { return hash(seed_, key) | 1; }

private:
    uint64_t seed_;
    uint32_t min_size_;
    uint32_t max_size_;
    std::vector<uint8_t> text_;
};

/// The distance between buffers that hold `bytes` and a guard.
constexpr size_t buffer_stride(size_t bytes)
{
    constexpr size_t line = 64;
    return (bytes + Payload::guard_bytes + line - 1) / line * line;
}

} // namespace dca::workload
