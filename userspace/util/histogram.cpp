// SPDX-License-Identifier: GPL-2.0
#include "util/histogram.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <functional>

namespace dca {

void Histogram::add(uint64_t value)
{
    const uint64_t shift = std::bit_width(value >> (precision + 1));
    ++buckets_.at((shift << precision) + (value >> shift));
    ++count_;
    max_ = std::max(max_, value);
}

void Histogram::merge(const Histogram &other)
{
    std::ranges::transform(buckets_, other.buckets_, buckets_.begin(), std::plus{});
    count_ += other.count_;
    max_ = std::max(max_, other.max_);
}

uint64_t Histogram::percentile(double percent) const
{
    const auto rank = static_cast<uint64_t>(std::ceil(static_cast<double>(count_) * percent / 100));
    uint64_t seen = 0;
    for (uint64_t index = 0; index < buckets_.size(); ++index) {
        seen += buckets_.at(index);
        if (seen > 0 && seen >= rank) {
            const uint64_t shift = std::max<uint64_t>(index >> precision, 1) - 1;
            const uint64_t highest = ((index - (shift << precision) + 1) << shift) - 1;
            return std::min(highest, max_);
        }
    }
    return 0;
}

} // namespace dca
