/* SPDX-License-Identifier: GPL-2.0 */
#pragma once

#define min_t(type, a, b) ((type)(a) < (type)(b) ? (type)(a) : (type)(b))
