// SPDX-License-Identifier: GPL-2.0
#include "base/intercept.h"

DEFINE_STATIC_KEY_FALSE(dca_intercept_key);
