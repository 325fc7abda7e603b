// SPDX-License-Identifier: GPL-2.0
// Properties of the packing codec, over seeded random pages.
#include <gtest/gtest.h>

#include <functional>
#include <random>
#include <vector>

#include "logic.h"

namespace {

constexpr u32 page_size = 4096;
constexpr u32 page_words = page_size / sizeof(u64);

using Words = std::vector<u64>;
using Code = std::vector<u8>;

Code encode(dca_shape shape, const Words &page)
{
    Code code(dca_encode(shape, page.data(), nullptr, 0));
    EXPECT_EQ(dca_encode(shape, page.data(), code.data(), code.size()), code.size());
    return code;
}

Words decode(dca_shape shape, const Code &code, u32 first = 0, u32 count = page_words)
{
    Words out(count, ~u64{0});
    dca_decode(shape, code.data(), code.size(), first * sizeof(u64), out.data(),
               count * sizeof(u64));
    return out;
}

// A page of receives with one SGE each, laid out as the provider does.
Words receives(const std::function<u64(u32)> &wr_id, const std::function<u64(u32)> &address)
{
    Words page;
    for (u32 i = 0; i < page_size / 64; i++)
        page.insert(page.end(), {wr_id(i), 0, 4096ULL << 32 | 4096, 1ULL << 32, 0, address(i),
                                 0x1234ULL << 32 | 4096, 0});
    return page;
}

// Runs down the columns, of every kind that the codec tells apart, and with awkward steps.
Words random_page(std::mt19937_64 &random, u32 stride)
{
    const u32 columns = stride / sizeof(u64);
    const u32 rows = page_size / stride;
    const u64 steps[] = {0, 1, ~u64{0}, 4096, u64{1} << 63, random()};
    Words page(page_words);

    for (u32 position = 0; position < page_words;) {
        const auto kind = random() % 4;
        const u64 step = steps[random() % std::size(steps)];
        u64 value = kind == 1 ? random() : -step * (random() % 4);

        for (auto left = 1 + random() % 90; left && position < page_words; left--, position++) {
            value = kind == 2 ? random() >> random() % 64 : value + step;
            page[position % rows * columns + position / rows] = kind ? value : 0;
        }
    }
    return page;
}

class CodecProperty : public testing::TestWithParam<u32> {
protected:
    const dca_shape shape{page_size, GetParam()};
    std::mt19937_64 random{GetParam()};
};

TEST_P(CodecProperty, RebuildsAnyPageAndAnyPartOfIt)
{
    for (int round = 0; round < 300; round++) {
        const Words page = random_page(random, shape.stride);
        const Code code = encode(shape, page);
        const u32 first = random() % page_words;
        const u32 count = 1 + random() % (page_words - first);

        ASSERT_EQ(decode(shape, code), page) << "round " << round;
        ASSERT_EQ(decode(shape, code, first, count),
                  Words(page.begin() + first, page.begin() + first + count))
            << "round " << round;
    }
}

TEST_P(CodecProperty, KeepsASingleBitWhereverItIs)
{
    for (u32 word = 0; word < page_words; word++) {
        Words page(page_words);
        page[word] = u64{1} << word % 64;
        ASSERT_EQ(decode(shape, encode(shape, page)), page) << "word " << word;
    }
}

TEST_P(CodecProperty, WritesNoMoreThanItHasRoomFor)
{
    const Words page = random_page(random, shape.stride);
    const Code whole = encode(shape, page);
    Code half(whole.size() / 2);

    EXPECT_EQ(dca_encode(shape, page.data(), half.data(), half.size()), whole.size());
    EXPECT_TRUE(std::equal(half.begin(), half.end(), whole.begin()));
}

INSTANTIATE_TEST_SUITE_P(Strides, CodecProperty, testing::Values(64, 128, 256, 1024));

TEST(Codec, APageOfZerosNeedsNoCode)
{
    EXPECT_TRUE(encode({page_size, 64}, Words(page_words)).empty());
    EXPECT_EQ(decode({page_size, 64}, {}), Words(page_words));
}

TEST(Codec, RegularReceivesAreTiny)
{
    const Words page = receives([](u32 i) { return 1000 + i; },
                                [](u32 i) { return 0x7f3200000000 + i * 4096ULL; });
    EXPECT_LE(encode({page_size, 64}, page).size(), 54U);
}

TEST(Codec, RandomReceivesStillTakeUnderHalfAPage)
{
    std::mt19937_64 random{1};
    const auto any = [&](u32) { return random(); };
    EXPECT_LT(encode({page_size, 64}, receives(any, any)).size(), page_size / 2 - 16);
}

} // namespace
