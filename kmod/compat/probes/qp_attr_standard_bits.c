// SPDX-License-Identifier: GPL-2.0
#include <rdma/ib_verbs.h>

static int __maybe_unused probe(void)
{
	return IB_QP_ATTR_STANDARD_BITS;
}
