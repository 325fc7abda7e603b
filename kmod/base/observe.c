// SPDX-License-Identifier: GPL-2.0
#include "base/observe.h"

DEFINE_STATIC_KEY_FALSE(dca_capture_key);
