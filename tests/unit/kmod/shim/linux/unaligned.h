/* SPDX-License-Identifier: GPL-2.0 */
#pragma once

#include <endian.h>
#include <linux/types.h>

typedef u32 unaligned_u32 __attribute__((aligned(1), may_alias));
typedef u64 unaligned_u64 __attribute__((aligned(1), may_alias));

#define get_unaligned_be32(at) be32toh(*(const unaligned_u32 *)(at))
#define get_unaligned_be64(at) be64toh(*(const unaligned_u64 *)(at))
#define put_unaligned_be32(value, at) (*(unaligned_u32 *)(at) = htobe32(value))
#define put_unaligned_be64(value, at) (*(unaligned_u64 *)(at) = htobe64(value))
