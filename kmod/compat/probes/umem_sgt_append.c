// SPDX-License-Identifier: GPL-2.0
#include <rdma/ib_umem.h>

static size_t __maybe_unused probe(void)
{
	return offsetof(struct ib_umem, sgt_append);
}
