// SPDX-License-Identifier: GPL-2.0
#include <rdma/ib_verbs.h>

static int __maybe_unused probe(const struct ib_device_ops *ops, struct uverbs_attr_bundle *attrs)
{
	return ops->create_cq(NULL, NULL, attrs);
}
