// SPDX-License-Identifier: GPL-2.0
#include <rdma/ib_verbs.h>

static int __maybe_unused probe(const struct ib_device_ops *ops)
{
	return ops->resize_user_cq(NULL, 0, NULL);
}
