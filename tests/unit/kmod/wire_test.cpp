// SPDX-License-Identifier: GPL-2.0
// Headers, PSNs and the ICRC, against layouts written out from the specification.
#include <gtest/gtest.h>
#include <zlib.h>

#include <numeric>
#include <vector>

#include "logic.h"

namespace {

using Bytes = std::vector<u8>;

Bytes written(const dca_header &header)
{
    Bytes bytes(dca_wire_len(&header));
    dca_header_write(&header, bytes.data());
    return bytes;
}

int parse(const Bytes &bytes, dca_header *header = nullptr)
{
    dca_header unused;
    return dca_header_parse(header ? header : &unused, bytes.data(), bytes.size());
}

dca_header chosen(dca_service service, dca_kind kind, unsigned flags)
{
    dca_header header{};
    dca_header_choose(&header, service, kind, flags);
    return header;
}

// A BTH with this opcode, and zeros up to this size.
Bytes bare(u8 opcode, size_t size)
{
    Bytes bytes(size);
    bytes[0] = opcode;
    return bytes;
}

TEST(Header, AWriteWithImmediateHasTheSpecifiedLayout)
{
    dca_header header = chosen(DCA_SERVICE_RC, DCA_KIND_WRITE, DCA_ONLY | DCA_IMMEDIATE);
    header.solicited = header.ack_request = true;
    header.pkey = 0xffff;
    header.qpn = 0x010203;
    header.psn = 0x040506;
    header.va = 0x1112131415161718;
    header.rkey = 0x21222324;
    header.dma_length = header.length = 1;
    header.immediate = 0x31323334;

    const Bytes expected{
        0x0b, 0xb0, 0xff, 0xff, 0,    1,    2,    3,    0x80, 4,    5,    6,                // BTH
        0x11, 0x12, 0x13, 0x14, 0x15, 0x16, 0x17, 0x18, 0x21, 0x22, 0x23, 0x24, 0, 0, 0, 1, // RETH
        0x31, 0x32, 0x33, 0x34,                       // immediate
        0,    0,    0,    0,    0,    0,    0,    0}; // room for the padded byte and the ICRC
    EXPECT_EQ(written(header), expected);
}

TEST(Header, OpcodesAreTheSpecifiedOnes)
{
    EXPECT_EQ(chosen(DCA_SERVICE_RC, DCA_KIND_SEND, DCA_FIRST | DCA_IMMEDIATE).opcode, 0x00);
    EXPECT_EQ(chosen(DCA_SERVICE_RC, DCA_KIND_SEND, DCA_LAST | DCA_IETH).opcode, 0x16);
    EXPECT_EQ(chosen(DCA_SERVICE_RC, DCA_KIND_SEND, DCA_ONLY | DCA_IETH).opcode, 0x17);
    EXPECT_EQ(chosen(DCA_SERVICE_RC, DCA_KIND_READ_RESPONSE, 0).opcode, 0x0e);
    EXPECT_EQ(chosen(DCA_SERVICE_RC, DCA_KIND_FETCH_ADD, DCA_ONLY).opcode, 0x14);
    EXPECT_EQ(chosen(DCA_SERVICE_RC, DCA_KIND_ATOMIC_WRITE, DCA_ONLY).opcode, 0x1d);
    EXPECT_EQ(chosen(DCA_SERVICE_UC, DCA_KIND_WRITE, DCA_LAST | DCA_IMMEDIATE).opcode, 0x29);
    EXPECT_EQ(chosen(DCA_SERVICE_UD, DCA_KIND_SEND, DCA_ONLY | DCA_IMMEDIATE).opcode, 0x65);
}

TEST(Header, EveryOpcodeParsesAtItsOwnSizeAndNoSmaller)
{
    int served = 0;

    for (int opcode = 0; opcode < 256; opcode++) {
        dca_header header;
        if (parse(bare(opcode, 64), &header) == -EOPNOTSUPP || !header.kind)
            continue;

        const size_t size = dca_header_len(&header) + DCA_ICRC_LEN;
        served++;
        EXPECT_EQ(parse(bare(opcode, size)), size - DCA_ICRC_LEN) << opcode;
        for (size_t shorter = 1; shorter < size; shorter++)
            EXPECT_EQ(parse(bare(opcode, shorter)), -EBADMSG) << opcode << " in " << shorter;
    }
    EXPECT_EQ(served, 25 + 12 + 2);
}

TEST(Header, AtomicOperandsSurviveTheRoundTrip)
{
    dca_header sent = chosen(DCA_SERVICE_RC, DCA_KIND_COMPARE_SWAP, DCA_ONLY);
    sent.va = 8;
    sent.rkey = 9;
    sent.operand = 0x0102030405060708;
    sent.compare = ~u64{0};

    dca_header got;
    const Bytes bytes = written(sent);
    ASSERT_EQ(parse(bytes, &got), 40);
    EXPECT_EQ(bytes[24], 1) << "the swap value comes before the compare value";
    EXPECT_EQ(std::tie(got.va, got.rkey, got.operand, got.compare),
              std::tie(sent.va, sent.rkey, sent.operand, sent.compare));
}

TEST(Header, RefusesWhatNoPacketCanBe)
{
    Bytes version = bare(0x04, 16);
    Bytes padding = bare(0x04, 16);
    version[1] = 0x01;
    padding[1] = 0x10;

    EXPECT_EQ(parse(version), -EBADMSG);
    EXPECT_EQ(parse(padding), -EBADMSG);
    EXPECT_EQ(parse(bare(0x11, 24)), -EBADMSG) << "an ACK with a payload";
    EXPECT_EQ(parse(bare(0x04, 16 + 4100)), -EBADMSG) << "more than any MTU";
    EXPECT_EQ(parse(bare(0x2c, 32)), -EOPNOTSUPP) << "a UC read";
}

TEST(Psn, ComparesAcrossTheWrap)
{
    EXPECT_EQ(dca_psn_add(0xffffff, 2), 1U);
    EXPECT_EQ(dca_psn_diff(1, 0xffffff), 2);
    EXPECT_EQ(dca_psn_diff(0xffffff, 1), -2);
    EXPECT_TRUE(dca_psn_before(0x800000, 0));
    EXPECT_FALSE(dca_psn_before(0x7fffff, 0));
}

TEST(Psn, AMessageTakesOnePerPacket)
{
    EXPECT_EQ(dca_psn_span(0, 1024), 1U);
    EXPECT_EQ(dca_psn_span(1024, 1024), 1U);
    EXPECT_EQ(dca_psn_span(1025, 1024), 2U);
    EXPECT_EQ(dca_psn_span(~0U, 256), 1U << 24);
}

// The CRC-32 of eight bytes of ones and then the packet, with its variant bytes all ones.
void expect_icrc(u8 first_byte, size_t ip_len, const std::vector<size_t> &variant)
{
    Bytes packet(ip_len + 8 + 12 + 100);
    std::iota(packet.begin(), packet.end(), 1);
    packet[0] = first_byte;

    Bytes invariant = packet;
    invariant[0] |= first_byte >> 4 == 6 ? 0x0f : 0;
    for (const size_t at : variant)
        invariant[at] = 0xff;
    for (const size_t at : {6, 7, 12})
        invariant[ip_len + at] = 0xff;
    invariant.insert(invariant.begin(), 8, 0xff);

    EXPECT_EQ(dca_icrc(packet.data(), ip_len, packet.size()),
              crc32_z(0, invariant.data(), invariant.size()));
}

TEST(Icrc, CoversAllButTheVariantFields)
{
    expect_icrc(0x45, 20, {1, 8, 10, 11});
    expect_icrc(0x46, 24, {1, 8, 10, 11});
    expect_icrc(0x62, 40, {1, 2, 3, 7});
}

} // namespace
