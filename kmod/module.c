// SPDX-License-Identifier: GPL-2.0
#include <linux/module.h>
#include <rdma/rdma_netlink.h>

#include "core/conceal.h"
#include "core/links.h"
#include "core/notify.h"
#include "core/rxe_pin.h"
#include "diag/debugfs.h"
#include "inject/files.h"
#include "newlink.h"
#include "params.h"
#include "pool/ager.h"
#include "pool/ring.h"
#include "pool/shrinker.h"
#include "strict/files.h"
#include "sysfs.h"
#include "transport/engine.h"
#include "transport/stall.h"
#include "transport/udp_rx.h"

/* Started from the top, stopped from the bottom. */
static const struct {
	int (*init)(void);
	void (*exit)(void);
} parts[] = {
	{ dca_ring_module_init, dca_ring_module_exit },
	{ dca_ager_init, dca_ager_exit },
	{ dca_shrinker_init, dca_shrinker_exit },
	{ dca_notify_init, dca_notify_exit },
	{ dca_engine_module_init, dca_engine_module_exit },
	{ dca_stall_module_init, dca_stall_module_exit },
	{ dca_debugfs_init, dca_debugfs_exit },
	{ dca_inject_init, dca_inject_exit },
	{ dca_preload_init, dca_preload_exit },
	{ dca_sysfs_init, dca_sysfs_exit },
	{ dca_rxe_pin_init, dca_rxe_pin_exit },
	{ dca_udp_rx_init, dca_udp_rx_exit },
	{ dca_links_init, dca_links_exit },
	{ dca_newlink_init, dca_newlink_exit },
};

static void stop_parts(size_t count)
{
	while (count--)
		parts[count].exit();
	rcu_barrier();
}

static int __init dca_init(void)
{
	int err = dca_params_check();
	size_t i;

	if (err)
		return err;

	dca_conceal_init();
	for (i = 0; i < ARRAY_SIZE(parts); i++) {
		err = parts[i].init();
		if (err) {
			stop_parts(i);
			return err;
		}
	}
	return 0;
}

static void __exit dca_exit(void)
{
	stop_parts(ARRAY_SIZE(parts));
}

module_init(dca_init);
module_exit(dca_exit);

MODULE_DESCRIPTION("Soft-RoCE with Dynamic Context Attachment");
MODULE_LICENSE("GPL");
MODULE_ALIAS_RDMA_LINK("dca");
MODULE_ALIAS_RDMA_LINK("dca_node");
