/* SPDX-License-Identifier: GPL-2.0 */
#pragma once

#include <linux/types.h>
#include <zlib.h>

/* zlib inverts the state on the way in and out, and the kernel does not. */
static inline u32 crc32_le(u32 crc, const u8 *data, size_t len)
{
    return ~(u32)crc32_z(~crc, data, len);
}
