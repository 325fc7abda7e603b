// SPDX-License-Identifier: GPL-2.0
#include "pool/pool.h"
#include "pool/ring.h"

#define CREATE_TRACE_POINTS
#include "pool/trace.h"
