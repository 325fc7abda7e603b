// SPDX-License-Identifier: GPL-2.0
// Choices that depend on the seed alone, whatever the C++ library.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <iterator>

namespace differential {

/// SplitMix64.
class Random {
public:
    explicit Random(uint64_t seed) : state_(seed) {}

    uint64_t next()
    {
        uint64_t value = state_ += 0x9e3779b97f4a7c15;
        value = (value ^ value >> 30) * 0xbf58476d1ce4e5b9;
        value = (value ^ value >> 27) * 0x94d049bb133111eb;
        return value ^ value >> 31;
    }

    uint32_t below(uint64_t bound) { return next() % bound; }
    /// Both ends are included.
    uint32_t between(uint32_t low, uint32_t high) { return low + below(high - low + 1); }
    bool percent(uint32_t chance) { return below(100) < chance; }

    template <typename T>
    T pick(std::initializer_list<T> choices)
    {
        return choices.begin()[below(choices.size())];
    }

    template <typename Range>
    const auto &among(const Range &choices)
    {
        return choices[below(std::size(choices))];
    }

private:
    uint64_t state_;
};

} // namespace differential
