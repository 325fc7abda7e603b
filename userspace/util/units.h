// SPDX-License-Identifier: GPL-2.0
// Sizes and times, as people type and read them. A kB is 1024 bytes, as in the kernel's files.
#pragma once

#include <chrono>
#include <cstdint>
#include <string>
#include <string_view>

namespace dca {

constexpr uint64_t kilobyte = 1024;
constexpr uint64_t megabyte = 1024 * kilobyte;

constexpr uint32_t max_qpn = 0xffffff;

// The parsers throw UsageError.
uint64_t parse_count(std::string_view text, uint64_t min, uint64_t max);
uint32_t parse_qpn(std::string_view text);
double parse_real(std::string_view text);
/// "4096", "64k", "1.5MB", "2GiB"
uint64_t parse_size(std::string_view text);
/// "250ms", "1.5s", "2m"; a bare number is seconds
std::chrono::nanoseconds parse_duration(std::string_view text);
/// Bits a second, in tc's units: "500kbit", "20mbit", "1gbit"
uint64_t parse_bit_rate(std::string_view text);

/// "512 B", "64.0 kB", "1.5 GB"
std::string format_size(double bytes);
/// "850 ns", "12.3 us", "1.5 s"
std::string format_duration(std::chrono::nanoseconds duration);
/// "500.0 kbit/s", "1.5 Gbit/s"
std::string format_bit_rate(double bits);
/// "999", "12.3k", "4.0M"
std::string format_count(double count);
/// "1 QP", "2 QPs"
std::string plural(uint64_t count, std::string_view noun);

} // namespace dca
