// SPDX-License-Identifier: GPL-2.0
#include "pool/ager.c"
#include "pool/attach.c"
#include "pool/codec.c"
#include "pool/completions.c"
#include "pool/mapping.c"
#include "pool/packed.c"
#include "pool/pool.c"
#include "pool/ring.c"
#include "pool/shrinker.c"

#define CREATE_TRACE_POINTS
#include "pool/trace.h"
