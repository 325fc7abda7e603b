// SPDX-License-Identifier: GPL-2.0
#include "workload/payload.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cstring>

namespace dca::workload {
namespace {

// How many different places a message can start at.
constexpr size_t starts = 16384;

// The finaliser of SplitMix64.
uint64_t mix(uint64_t value)
{
    value = (value ^ value >> 30) * 0xbf58476d1ce4e5b9;
    value = (value ^ value >> 27) * 0x94d049bb133111eb;
    return value ^ value >> 31;
}

void expect_bytes(std::span<const uint8_t> expected, std::span<const uint8_t> buffer, size_t from,
                  uint32_t length)
{
    const auto actual = buffer.subspan(from, expected.size());
    if (std::memcmp(expected.data(), actual.data(), expected.size()) == 0)
        return;
    const auto [wanted, found] = std::ranges::mismatch(expected, actual);
    if (found == actual.end())
        throw Corruption(fmt::format("a {}-byte message changed after its completion", length));
    throw Corruption(fmt::format("byte {} of a {}-byte message is {:#04x} and should be {:#04x}",
                                 from + static_cast<size_t>(found - actual.begin()), length, *found,
                                 *wanted));
}

} // namespace

uint64_t hash(uint64_t seed, uint64_t value)
{
    return mix(mix(seed + 0x9e3779b97f4a7c15) + value);
}

Payload::Payload(const Shape &shape)
    : seed_(shape.seed), min_size_(shape.min_size), max_size_(shape.max_size),
      text_(shape.max_size + starts)
{
    uint64_t bits = 0;
    for (size_t i = 0; i < text_.size(); ++i) {
        bits = i % sizeof(bits) == 0 ? hash(seed_, i) : bits >> 8;
        text_[i] = std::max<uint8_t>(static_cast<uint8_t>(bits), 1);
    }
}

Payload::Slice Payload::slice(uint64_t key) const
{
    const uint64_t bits = hash(seed_, key);
    const auto extra = static_cast<uint32_t>(bits >> 32) % (max_size_ - min_size_ + 1);
    return {.offset = bits % starts, .length = min_size_ + extra};
}

void Payload::consume(uint64_t key, std::span<uint8_t> buffer) const
{
    static constexpr std::array<uint8_t, guard_bytes> zeros{};
    const auto [offset, length] = slice(key);
    expect_bytes(text().subspan(offset, length), buffer, 0, length);
    expect_bytes(zeros, buffer, length, length);
    std::memset(buffer.data(), 0, length);
}

} // namespace dca::workload
