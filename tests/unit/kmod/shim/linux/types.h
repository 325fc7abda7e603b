/* SPDX-License-Identifier: GPL-2.0 */
/* This directory stands in for the kernel headers that the module's pure logic includes. */
#pragma once

#include_next <linux/types.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef uint8_t u8;
typedef uint16_t u16;
typedef uint32_t u32;
typedef uint64_t u64;
typedef int32_t s32;
