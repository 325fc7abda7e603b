// SPDX-License-Identifier: GPL-2.0
#include <rdma/ib_verbs.h>

static u16 __maybe_unused probe(void)
{
	return rdma_get_udp_sport(0, 0, 0);
}
