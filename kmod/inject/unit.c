// SPDX-License-Identifier: GPL-2.0
#include "inject/files.c"
#include "inject/operations.c"
#include "inject/outage.c"
#include "inject/packets.c"
#include "inject/parse.c"
#include "inject/rule.c"

#define CREATE_TRACE_POINTS
#include "inject/trace.h"
