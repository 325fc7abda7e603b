// SPDX-License-Identifier: GPL-2.0
#include "diag/conceal.h"
#include "verbs/cq.h"
#include "verbs/qp.h"

#define CREATE_TRACE_POINTS
#include "diag/trace.h"
