// SPDX-License-Identifier: GPL-2.0
// The module's header parser, on any UDP payload.
#include <cstdlib>
#include <vector>

#include "logic.h"

extern "C" int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
    dca_header header;
    const int payload = dca_header_parse(&header, data, size);
    if (payload < 0)
        return 0;

    // What passes accounts for every byte, and means the same once written out again.
    if (dca_wire_len(&header) != size || static_cast<size_t>(payload) != dca_header_len(&header))
        std::abort();

    dca_header again;
    std::vector<u8> packet(size);
    dca_header_write(&header, packet.data());
    if (dca_header_parse(&again, packet.data(), size) != payload)
        std::abort();

    std::vector<u8> rewritten(size);
    dca_header_write(&again, rewritten.data());
    if (rewritten != packet || again.length != header.length)
        std::abort();
    return 0;
}
