// SPDX-License-Identifier: GPL-2.0
#include <rdma/rdma_user_rxe.h>

static size_t __maybe_unused probe(void)
{
	return offsetof(struct rxe_send_wr, wr.ud.ah_num);
}
