// SPDX-License-Identifier: GPL-2.0
#include <rdma/ib_verbs.h>

static size_t __maybe_unused probe(void)
{
	return offsetof(struct rdma_stat_desc, name);
}
