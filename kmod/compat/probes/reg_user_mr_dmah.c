// SPDX-License-Identifier: GPL-2.0
#include <rdma/ib_verbs.h>

static struct ib_mr __maybe_unused *probe(const struct ib_device_ops *ops)
{
	return ops->reg_user_mr(NULL, 0, 0, 0, 0, NULL, NULL);
}
