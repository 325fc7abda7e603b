// SPDX-License-Identifier: GPL-2.0
// The module's pure logic, for C++.
#pragma once

#include <linux/types.h>

extern "C" {
#include "pool/codec.h"
#include "wire/header.h"
#include "wire/icrc.h"
#include "wire/psn.h"
#include "wire/window.h"
}
