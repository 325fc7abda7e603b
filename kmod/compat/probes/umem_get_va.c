// SPDX-License-Identifier: GPL-2.0
#include <rdma/ib_umem.h>

static struct ib_umem __maybe_unused *probe(void)
{
	return ib_umem_get_va(NULL, 0, 0, 0);
}
