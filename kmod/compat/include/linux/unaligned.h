/* SPDX-License-Identifier: GPL-2.0 */
/* Searched after the kernel's own headers, so found only where they lack this one. */
#include <asm-generic/unaligned.h>
