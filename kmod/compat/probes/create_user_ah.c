// SPDX-License-Identifier: GPL-2.0
#include <rdma/ib_verbs.h>

static bool __maybe_unused probe(const struct ib_device_ops *ops)
{
	return ops->create_user_ah;
}
