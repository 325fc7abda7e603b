// SPDX-License-Identifier: GPL-2.0
// Latency percentiles to within 2%, in fixed memory with no pointer, so that processes can share
// it.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

namespace dca {

class Histogram {
public:
    void add(uint64_t value);
    void merge(const Histogram &other);

    [[nodiscard]] uint64_t count() const { return count_; }
    [[nodiscard]] uint64_t max() const { return max_; }
    /// The value that `percent` of all values do not exceed; 0 if there is none.
    [[nodiscard]] uint64_t percentile(double percent) const;

private:
    /// Each power of two is cut into 2 to this power buckets.
    static constexpr unsigned precision = 6;

    std::array<uint64_t, size_t{64 - precision + 1} << precision> buckets_{};
    uint64_t count_ = 0;
    uint64_t max_ = 0;
};

} // namespace dca
