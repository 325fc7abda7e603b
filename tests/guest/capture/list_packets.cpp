// SPDX-License-Identifier: GPL-2.0
// Usage: list-packets [--payloads] <PCAPNG
//
// A reader of captures that shares no code with the module or the tool, and starts much faster than
// tshark. It fails at a packet whose lengths, checksums or ICRC are wrong. It prints the payloads,
// or a line for each packet:
//
//   1 device   2 direction  3 IP version  4 source MAC  5 destination MAC  6 opcode  7 QPN  8 PSN
//   9 length  10 bytes kept  11 payload's length  12 its CRC  13 address  14 missed before it
//
// and then "missed N". What a packet lacks, or what was cut off, is "-".
#include <fmt/format.h>
#include <zlib.h>

#include <array>
#include <cstdio>
#include <cstring>
#include <map>
#include <stdexcept>
#include <vector>

namespace {

using Bytes = std::string_view;

constexpr size_t ethernet_size = 14;
constexpr size_t udp_size = 8;
constexpr size_t bth_size = 12;
constexpr size_t icrc_size = 4;

void require(bool holds, const char *what)
{
    if (!holds)
        throw std::runtime_error(what);
}

/// A number in network order.
uint64_t number(Bytes bytes, size_t at, size_t size)
{
    uint64_t value = 0;
    for (size_t i = 0; i < size; i++)
        value = value << 8U | static_cast<uint8_t>(bytes.at(at + i));
    return value;
}

template <typename T>
T native(Bytes bytes, size_t at = 0)
{
    T value{};
    require(at + sizeof(value) <= bytes.size(), "a block is cut short");
    std::memcpy(&value, &bytes[at], sizeof(value));
    return value;
}

uint32_t crc_of(Bytes bytes)
{
    return crc32(0, reinterpret_cast<const Bytef *>(bytes.data()), bytes.size());
}

/// Whether the Internet checksum over `bytes` and `sum` comes out right.
bool sums_to_ones(Bytes bytes, uint64_t sum = 0)
{
    for (size_t at = 0; at < bytes.size(); at += 2)
        sum += number(bytes, at, 2);
    return sum % 0xffff == 0;
}

/// As annex A17 of the InfiniBand specification has it: ones for a local route header, and for
/// each field that may change on the way.
uint32_t icrc_of(Bytes ip, size_t udp)
{
    std::string masked(ip.substr(0, ip.size() - icrc_size));
    const auto set_ones = [&](size_t at, size_t size) { masked.replace(at, size, size, '\xff'); };
    if (number(ip, 0, 1) >> 4U == 4) {
        set_ones(1, 1);
        set_ones(8, 1);
        set_ones(10, 2);
    } else {
        masked[0] = '\x6f';
        set_ones(1, 3);
        set_ones(7, 1);
    }
    set_ones(udp + 6, 2);
    set_ones(udp + udp_size + 4, 1);
    return crc_of(std::string(8, '\xff') + masked);
}

/// The bytes of the headers after a BTH.
size_t extensions_size(unsigned opcode)
{
    static constexpr std::array<uint8_t, 32> sizes{0,  0,  0,  4, 0, 4, 16, 0, 0,  4,
                                                   16, 20, 16, 4, 0, 4, 4,  4, 12, 28,
                                                   28, 0,  4,  4, 0, 0, 0,  0, 20, 16};
    return sizes.at(opcode % 32) + (opcode >> 5U == 3 ? 8 : 0);
}

bool starts_with_address(unsigned opcode)
{
    const unsigned operation = opcode % 32;
    return operation == 6 || (operation >= 10 && operation <= 12) || operation == 19 ||
           operation == 20;
}

class Frame {
public:
    Frame(Bytes kept, size_t length)
        : kept_(kept), length_(length), ip_(kept.substr(ethernet_size)),
          version_(number(ip_, 0, 1) >> 4U), udp_(version_ == 4 ? 20 : 40),
          bth_(ip_.substr(udp_ + udp_size)), opcode_(number(bth_, 0, 1))
    {
    }

    void check() const
    {
        const size_t ip_length = length_ - ethernet_size;
        require(number(kept_, 12, 2) == (version_ == 4 ? 0x0800 : 0x86dd), "wrong EtherType");
        require(version_ == 4 ? number(ip_, 2, 2) == ip_length
                              : number(ip_, 4, 2) == ip_length - udp_,
                "wrong IP length");
        require(version_ == 6 || sums_to_ones(ip_.substr(0, udp_)), "wrong IP checksum");
        require(number(ip_, udp_ + 2, 2) == 4791, "wrong UDP port");
        require(number(ip_, udp_ + 4, 2) == ip_length - udp_, "wrong UDP length");
        require(ip_length % 4 == 0, "no padding");
        if (is_whole())
            require(__builtin_bswap32(number(ip_, ip_length - icrc_size, icrc_size)) ==
                        icrc_of(ip_, udp_),
                    "wrong ICRC");
    }

    /// Only for one that leaves: a veth delivers a packet with its checksum still to be made.
    void check_udp() const
    {
        constexpr uint64_t protocol = 17;
        // The addresses end where UDP starts, and are the rest of the pseudo-header.
        if (version_ == 6 && is_whole())
            require(sums_to_ones(ip_.substr(8), protocol + ip_.size() - udp_),
                    "wrong UDP checksum");
    }

    [[nodiscard]] Bytes payload() const
    {
        return is_whole() ? bth_.substr(headers_size(), payload_size()) : Bytes();
    }

    [[nodiscard]] std::string describe() const
    {
        const bool has_address = starts_with_address(opcode_) && bth_.size() >= headers_size();
        return fmt::format("{} {:012x} {:012x} {} {} {} {} {} {} {} {}", version_,
                           number(kept_, 6, 6), number(kept_, 0, 6), opcode_, number(bth_, 5, 3),
                           number(bth_, 9, 3), length_, kept_.size(), payload_size(),
                           is_whole() ? fmt::format("{:08x}", crc_of(payload())) : "-",
                           has_address ? fmt::format("{:016x}", number(bth_, bth_size, 8)) : "-");
    }

private:
    [[nodiscard]] bool is_whole() const { return kept_.size() == length_; }
    [[nodiscard]] size_t headers_size() const { return bth_size + extensions_size(opcode_); }
    [[nodiscard]] size_t payload_size() const
    {
        const size_t pad = number(bth_, 1, 1) >> 4U & 3U;
        return length_ - ethernet_size - udp_ - udp_size - headers_size() - pad - icrc_size;
    }

    Bytes kept_;
    size_t length_;
    Bytes ip_;
    unsigned version_;
    size_t udp_;
    Bytes bth_;
    unsigned opcode_;
};

size_t padded(size_t size)
{
    return (size + 3) / 4 * 4;
}

std::map<uint16_t, Bytes> options_in(Bytes bytes)
{
    std::map<uint16_t, Bytes> options;
    while (const auto code = native<uint16_t>(bytes)) {
        options[code] = bytes.substr(4, native<uint16_t>(bytes, 2));
        bytes = bytes.substr(4 + padded(options[code].size()));
    }
    return options;
}

class Lister {
public:
    explicit Lister(bool payloads) : payloads_(payloads) {}

    void take_file(Bytes file)
    {
        require(native<uint32_t>(file, 8) == 0x1a2b3c4d, "this is not pcapng");
        while (!file.empty()) {
            const auto size = native<uint32_t>(file, 4);
            require(native<uint32_t>(file, size - 4) == size, "a block's lengths differ");
            take_block(native<uint32_t>(file), file.substr(8, size - 12));
            file.remove_prefix(size);
        }
    }

private:
    void take_block(uint32_t type, Bytes body)
    {
        if (type == 1)
            devices_.push_back(options_in(body.substr(8)).at(2));
        else if (type == 6)
            take_packet(body);
        else if (type == 5 && !payloads_)
            fmt::print("missed {}\n", native<uint64_t>(options_in(body.substr(12)).at(5)));
    }

    void take_packet(Bytes body)
    {
        const auto kept = native<uint32_t>(body, 12);
        const Frame frame(body.substr(20, kept), native<uint32_t>(body, 16));
        const auto options = options_in(body.substr(20 + padded(kept)));
        const bool leaves = native<uint32_t>(options.at(2)) == 2;

        frame.check();
        if (leaves)
            frame.check_udp();
        if (payloads_)
            fmt::print("{}", frame.payload());
        else
            fmt::print("{} {} {} {}\n", devices_.at(native<uint32_t>(body)), leaves ? "out" : "in",
                       frame.describe(), options.contains(4) ? native<uint64_t>(options.at(4)) : 0);
    }

    bool payloads_;
    std::vector<Bytes> devices_;
};

} // namespace

int main(int argc, char **argv)
try {
    std::string file;
    std::array<char, 65536> part{};
    while (const size_t got = std::fread(part.data(), 1, part.size(), stdin))
        file.append(part.data(), got);
    Lister(argc > 1 && Bytes(argv[1]) == "--payloads").take_file(file);
    return 0;
} catch (const std::exception &error) {
    (void)std::fprintf(stderr, "list-packets: %s\n", error.what());
    return 1;
}
