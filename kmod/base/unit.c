// SPDX-License-Identifier: GPL-2.0
#include "base/account.c"
#include "base/intercept.c"
#include "base/observe.c"
#include "base/params.c"
