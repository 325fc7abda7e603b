// SPDX-License-Identifier: GPL-2.0
#include "views/pcapng.h"

#include <concepts>
#include <cstring>

namespace dca {
namespace pcapng {
namespace {

enum class Type : uint32_t { section = 0x0a0d0d0a, interface = 1, statistics = 5, packet = 6 };

// An option's code has its meaning within its type of block.
constexpr uint16_t end_of_options = 0;
constexpr uint16_t section_application = 4;
constexpr uint16_t interface_name = 2;
constexpr uint16_t interface_time_resolution = 9;
constexpr uint16_t packet_flags = 2;
constexpr uint16_t packet_drop_count = 4;
constexpr uint16_t statistics_drops = 5;

constexpr uint32_t byte_order_magic = 0x1a2b3c4d;
constexpr uint16_t link_ethernet = 1;
constexpr uint8_t nanosecond_digits = 9;
constexpr uint32_t inbound = 1;
constexpr uint32_t outbound = 2;

template <std::integral T>
std::string_view bytes_of(const T &value)
{
    return {reinterpret_cast<const char *>(&value), sizeof(value)};
}

/// Appends one block to a string, in the host's byte order.
class Block {
public:
    Block(std::string &out, Type type) : out_(out), start_(out.size())
    {
        put(static_cast<uint32_t>(type)).put(uint32_t{0});
    }

    Block &put(std::integral auto value)
    {
        out_ += bytes_of(value);
        return *this;
    }

    Block &put_time(uint64_t time)
    {
        return put(static_cast<uint32_t>(time >> 32U)).put(static_cast<uint32_t>(time));
    }

    Block &put_padded(std::string_view bytes)
    {
        out_.append(bytes).append(-bytes.size() % 4, '\0');
        return *this;
    }

    Block &option(uint16_t code, std::string_view value)
    {
        return put(code).put(static_cast<uint16_t>(value.size())).put_padded(value);
    }

    /// Its length stands at both ends.
    void close()
    {
        option(end_of_options, {});
        const auto length = static_cast<uint32_t>(out_.size() - start_ + sizeof(uint32_t));
        put(length);
        std::memcpy(&out_[start_ + sizeof(Type)], &length, sizeof(length));
    }

private:
    std::string &out_;
    size_t start_;
};

} // namespace
} // namespace pcapng

PcapngWriter::PcapngWriter(uint32_t snap_length) : snap_length_(snap_length)
{
    constexpr uint16_t major_version = 1;
    constexpr uint16_t minor_version = 0;
    constexpr int64_t length_unknown = -1;
    pcapng::Block(bytes_, pcapng::Type::section)
        .put(pcapng::byte_order_magic)
        .put(major_version)
        .put(minor_version)
        .put(length_unknown)
        .option(pcapng::section_application, "rdma-dca-stat " DCA_VERSION)
        .close();
}

uint32_t PcapngWriter::add_device(std::string_view name)
{
    if (const auto known = interfaces_.find(name); known != interfaces_.end())
        return known->second;

    pcapng::Block(bytes_, pcapng::Type::interface)
        .put(pcapng::link_ethernet)
        .put(uint16_t{0})
        .put(snap_length_)
        .option(pcapng::interface_name, name)
        .option(pcapng::interface_time_resolution, pcapng::bytes_of(pcapng::nanosecond_digits))
        .close();
    return interfaces_.emplace(name, interfaces_.size()).first->second;
}

void PcapngWriter::add(const Packet &packet)
{
    const uint32_t interface = add_device(packet.device);
    const uint32_t flags = packet.direction == Direction::in ? pcapng::inbound : pcapng::outbound;

    pcapng::Block block(bytes_, pcapng::Type::packet);
    block.put(interface)
        .put_time(packet.unix_ns)
        .put(static_cast<uint32_t>(packet.bytes.size()))
        .put(packet.length)
        .put_padded(packet.bytes)
        .option(pcapng::packet_flags, pcapng::bytes_of(flags));
    if (packet.missed != 0)
        block.option(pcapng::packet_drop_count, pcapng::bytes_of(packet.missed));
    block.close();
}

void PcapngWriter::finish(uint64_t unix_ns, uint64_t missed)
{
    if (interfaces_.empty())
        add_device("none"); // libpcap refuses a file with no interface.
    pcapng::Block(bytes_, pcapng::Type::statistics)
        .put(uint32_t{0})
        .put_time(unix_ns)
        .option(pcapng::statistics_drops, pcapng::bytes_of(missed))
        .close();
}

} // namespace dca
