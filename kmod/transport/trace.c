// SPDX-License-Identifier: GPL-2.0
#include "transport/qp.h"

#define CREATE_TRACE_POINTS
#include "transport/trace.h"
