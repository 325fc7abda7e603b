// SPDX-License-Identifier: GPL-2.0
// The module's pure logic, for C++.
#pragma once

#include <linux/types.h>

extern "C" {
#include "pool/codec.h"
#include "transport/icrc.h"
#include "transport/psn.h"
#include "transport/wire.h"
}
