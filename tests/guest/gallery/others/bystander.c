// SPDX-License-Identifier: GPL-2.0
/* Waits for nothing, is refused a CQ on the first device, and says whether it was preloaded. */
#include <infiniband/verbs.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>

int main(void)
{
	struct ibv_device **devices = ibv_get_device_list(NULL);
	struct ibv_context *context = devices && *devices ? ibv_open_device(*devices) : NULL;

	if (!context || poll(NULL, 0, 1) || ibv_create_cq(context, 1, NULL, NULL, 999))
		return 1;

	puts(getenv("LD_PRELOAD") ? "preloaded" : "alone");
	ibv_free_device_list(devices);
	return ibv_close_device(context);
}
