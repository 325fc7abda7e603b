// SPDX-License-Identifier: GPL-2.0
#include "verbs/cq.h"
#include "verbs/mkey.h"

#define CREATE_TRACE_POINTS
#include "verbs/trace.h"
