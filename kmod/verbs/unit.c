// SPDX-License-Identifier: GPL-2.0
#include "verbs/access.c"
#include "verbs/ah.c"
#include "verbs/context.c"
#include "verbs/cq.c"
#include "verbs/cqe.c"
#include "verbs/mkey.c"
#include "verbs/mr.c"
#include "verbs/multicast.c"
#include "verbs/mw.c"
#include "verbs/paging.c"
#include "verbs/srq.c"

#define CREATE_TRACE_POINTS
#include "verbs/trace.h"
