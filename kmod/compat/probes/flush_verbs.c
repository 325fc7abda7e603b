// SPDX-License-Identifier: GPL-2.0
#include <rdma/ib_verbs.h>

static u64 __maybe_unused probe(void)
{
	return (u64)IB_WR_FLUSH + IB_WR_ATOMIC_WRITE + IB_ACCESS_FLUSH_GLOBAL;
}
