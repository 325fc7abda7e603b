// SPDX-License-Identifier: GPL-2.0
/* Port counters as "rdma statistic" and sysfs show them. */
#include "core/device.h"
#include "diag/ops.h"

#define PLAIN(id, word) [DCA_CNT_##id].name = #word,
#define TX_NAK(id, word) [DCA_CNT_TX_NAK(DCA_NAK_##id)].name = "tx_nak_" #word,
#define RX_NAK(id, word) [DCA_CNT_RX_NAK(DCA_NAK_##id)].name = "rx_nak_" #word,
#define DROP_COUNTER(id, word) [DCA_CNT_DROP(DCA_DROP_##id)].name = "drop_" #word,

static const struct rdma_stat_desc descs[DCA_NR_COUNTERS] = {
	DCA_PLAIN_COUNTERS(PLAIN) DCA_NAKS(TX_NAK) DCA_NAKS(RX_NAK) DCA_DROPS(DROP_COUNTER)
};

static struct rdma_hw_stats *dca_alloc_hw_port_stats(struct ib_device *ibdev, dca_port_t port)
{
	/* Reading is cheap, so the core need not serve stale values. */
	return port ? rdma_alloc_hw_stats_struct(descs, DCA_NR_COUNTERS, 0) : NULL;
}

static int dca_get_hw_stats(struct ib_device *ibdev, struct rdma_hw_stats *stats, dca_port_t port,
			    int index)
{
	int i;

	for (i = 0; i < DCA_NR_COUNTERS; i++)
		stats->value[i] = dca_count_read(to_dca_dev(ibdev)->account, i);
	return DCA_NR_COUNTERS;
}

const struct ib_device_ops dca_counter_ops = {
	.alloc_hw_port_stats = dca_alloc_hw_port_stats,
	.get_hw_stats = dca_get_hw_stats,
};
