// SPDX-License-Identifier: GPL-2.0
#include <rdma/ib_verbs.h>

static void __maybe_unused probe(struct ib_device *device,
				 int (*query)(struct ib_device *, u32, struct ib_port_attr *))
{
	device->ops.query_port = query;
}
