// SPDX-License-Identifier: GPL-2.0
#include <rdma/ib_verbs.h>

static bool __maybe_unused probe(struct ib_device *device)
{
	return ib_uses_virt_dma(device);
}
