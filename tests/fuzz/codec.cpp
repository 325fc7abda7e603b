// SPDX-License-Identifier: GPL-2.0
// The packing codec. The input serves as a page, and also as a code for one.
#include <algorithm>
#include <cstdlib>
#include <vector>

#include "logic.h"

namespace {

constexpr u32 page_size = 4096;
using Page = std::vector<u64>;

Page decode(dca_shape shape, const u8 *code, size_t size)
{
    Page page(page_size / sizeof(u64));
    dca_decode(shape, code, size, 0, page.data(), page_size);
    return page;
}

void check_round_trip(dca_shape shape, const Page &page)
{
    std::vector<u8> code(dca_encode(shape, page.data(), nullptr, 0));
    code.reserve(1); // Even an empty code needs an address.
    dca_encode(shape, page.data(), code.data(), code.size());
    if (decode(shape, code.data(), code.size()) != page)
        std::abort();
}

} // namespace

extern "C" int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
    const dca_shape shape{page_size, 64U << size % 5};
    Page page(page_size / sizeof(u64));

    std::copy_n(data, std::min<size_t>(size, page_size), reinterpret_cast<u8 *>(page.data()));
    check_round_trip(shape, page);
    check_round_trip(shape, decode(shape, data, size));
    return 0;
}
