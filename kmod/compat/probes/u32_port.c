// SPDX-License-Identifier: GPL-2.0
#include <rdma/ib_verbs.h>

static void __maybe_unused probe(struct ib_device_ops *ops,
				 int (*query)(struct ib_device *, u32, struct ib_port_attr *))
{
	ops->query_port = query;
}
