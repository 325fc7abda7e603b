// SPDX-License-Identifier: GPL-2.0
/*
 * The standard port counters, which ib_core shows in ports/1/counters. It gets them by
 * passing the driver performance management MADs. Errors that only a physical link can
 * have stay at zero.
 */
#include <rdma/ib_mad.h>
#include <rdma/ib_pma.h>

#include "core/device.h"
#include "diag/ops.h"

/* Where an attribute starts in a performance management MAD's data. */
#define PMA_ATTRIBUTE_OFFSET 40

static u64 drops(const struct dca_account *account, enum dca_drop drop)
{
	return dca_count_read(account, DCA_CNT_DROP(drop));
}

/* These counters stop at their maximum. */
static void fill_counters(const struct dca_account *account, struct ib_pma_portcounters *out)
{
	const u64 errors = drops(account, DCA_DROP_MALFORMED) + drops(account, DCA_DROP_CHECKSUM) +
			   drops(account, DCA_DROP_ICRC) + drops(account, DCA_DROP_FRAGMENT);
	const u64 discards = drops(account, DCA_DROP_NO_ROUTE) + drops(account, DCA_DROP_TOO_BIG) +
			     drops(account, DCA_DROP_LINK_DOWN);

	out->link_downed_counter = min_t(u64, dca_count_read(account, DCA_CNT_LINK_DOWNED), U8_MAX);
	out->port_rcv_errors = cpu_to_be16(min_t(u64, errors, U16_MAX));
	out->port_xmit_discards = cpu_to_be16(min_t(u64, discards, U16_MAX));
	out->port_rcv_constraint_errors = min_t(u64, drops(account, DCA_DROP_PKEY), U8_MAX);
}

/* Data is counted in words of four bytes. */
static void fill_traffic(const struct dca_account *account, struct ib_pma_portcounters_ext *out)
{
	out->port_xmit_data = cpu_to_be64(dca_count_read(account, DCA_CNT_TX_BYTES) / 4);
	out->port_rcv_data = cpu_to_be64(dca_count_read(account, DCA_CNT_RX_BYTES) / 4);
	out->port_xmit_packets = cpu_to_be64(dca_count_read(account, DCA_CNT_TX_PKTS));
	out->port_rcv_packets = cpu_to_be64(dca_count_read(account, DCA_CNT_RX_PKTS));
}

/* ib_core also offers us each MAD from the network, with its @wc. Those are not ours to answer. */
static int dca_process_mad(struct ib_device *ibdev, int flags, dca_port_t port,
			   const struct ib_wc *wc, const struct ib_grh *grh,
			   const struct ib_mad *in, struct ib_mad *out, size_t *out_size,
			   u16 *out_pkey_index)
{
	const struct dca_account *account = to_dca_dev(ibdev)->account;
	void *attribute = out->data + PMA_ATTRIBUTE_OFFSET;
	struct ib_class_port_info *info = attribute;

	if (wc || in->mad_hdr.mgmt_class != IB_MGMT_CLASS_PERF_MGMT ||
	    in->mad_hdr.method != IB_MGMT_METHOD_GET)
		return IB_MAD_RESULT_SUCCESS;

	if (in->mad_hdr.attr_id == IB_PMA_CLASS_PORT_INFO)
		info->capability_mask = IB_PMA_CLASS_CAP_EXT_WIDTH_NOIETF;
	else if (in->mad_hdr.attr_id == IB_PMA_PORT_COUNTERS)
		fill_counters(account, attribute);
	else if (in->mad_hdr.attr_id == IB_PMA_PORT_COUNTERS_EXT)
		fill_traffic(account, attribute);
	else
		return IB_MAD_RESULT_SUCCESS;
	return IB_MAD_RESULT_SUCCESS | IB_MAD_RESULT_REPLY;
}

const struct ib_device_ops dca_pma_ops = {
	.process_mad = dca_process_mad,
};
