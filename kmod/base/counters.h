/* SPDX-License-Identifier: GPL-2.0 */
/* Port counters. Their numbers, their names and the tracepoints' words come from these lists. */
#ifndef DCA_BASE_COUNTERS_H
#define DCA_BASE_COUNTERS_H

#include <linux/types.h>

#define DCA_PLAIN_COUNTERS(X)                     \
	X(TX_PKTS, tx_pkts)                       \
	X(TX_BYTES, tx_bytes)                     \
	X(RX_PKTS, rx_pkts)                       \
	X(RX_BYTES, rx_bytes)                     \
	X(RETRANSMITS, retransmits)               \
	X(TIMEOUTS, timeouts)                     \
	X(DUPLICATE_REQUESTS, duplicate_requests) \
	X(OUT_OF_SEQUENCE, out_of_sequence)       \
	X(ATTACH, dca_attach)                     \
	X(DETACH, dca_detach)                     \
	X(GROW, dca_grow)                         \
	X(SHRINK, dca_shrink)                     \
	X(OVERFLOW, dca_overflow)                 \
	X(LINK_DOWNED, link_downed)               \
	X(CQ_WAITS, cq_waits)                     \
	X(CQ_OVERPOLLS, cq_overpolls)             \
	X(CQ_OVERRUNS, cq_overruns)               \
	X(PROBES, probes)                         \
	X(PATH_WAITS, path_waits)                 \
	X(NETDEV_REFUSALS, netdev_refusals)       \
	X(ODP_FAULTS, odp_faults)                 \
	X(ODP_PAGES, odp_pages)                   \
	X(ODP_FAILURES, odp_failures)             \
	X(ODP_INVALIDATIONS, odp_invalidations)

/* The first four are in the order of their codes on the wire. */
#define DCA_NAKS(X)                           \
	X(SEQUENCE, sequence)                 \
	X(INVALID_REQUEST, invalid_request)   \
	X(REMOTE_ACCESS, remote_access)       \
	X(REMOTE_OPERATION, remote_operation) \
	X(RNR, rnr)

/* Saved dumps hold these by number: add at the end. */
#define DCA_DROPS(X)                                \
	X(MALFORMED, malformed)                     \
	X(CHECKSUM, checksum)                       \
	X(ICRC, icrc)                               \
	X(FRAGMENT, fragment)                       \
	X(POLICY, policy)                           \
	X(ADDRESS, address)                         \
	X(NO_QP, no_qp)                             \
	X(QP_STATE, qp_state)                       \
	X(OPCODE, opcode)                           \
	X(PKEY, pkey)                               \
	X(QKEY, qkey)                               \
	X(WRONG_PEER, wrong_peer)                   \
	X(NO_RECEIVE, no_receive)                   \
	X(SEQUENCE, sequence)                       \
	X(UNEXPECTED_RESPONSE, unexpected_response) \
	X(NO_MEMORY, no_memory)                     \
	X(BACKLOG, backlog)                         \
	X(NO_ROUTE, no_route)                       \
	X(LINK_DOWN, link_down)                     \
	X(TOO_BIG, too_big)                         \
	X(INJECTED, injected)                       \
	X(ACCESS, access)                           \
	X(RECEIVE_TOO_SMALL, receive_too_small)

#define DCA_NAK_ENUM(id, name) DCA_NAK_##id,
enum dca_nak { DCA_NAKS(DCA_NAK_ENUM) DCA_NR_NAKS };

#define DCA_DROP_ENUM(id, name) DCA_DROP_##id,
enum dca_drop { DCA_DROP_NONE, DCA_DROPS(DCA_DROP_ENUM) DCA_DROP_END };

#define DCA_COUNTER_ENUM(id, name) DCA_CNT_##id,
enum dca_counter { DCA_PLAIN_COUNTERS(DCA_COUNTER_ENUM) DCA_NR_PLAIN_COUNTERS };

#define DCA_CNT_TX_NAK(nak) (DCA_NR_PLAIN_COUNTERS + (nak))
#define DCA_CNT_RX_NAK(nak) (DCA_CNT_TX_NAK(DCA_NR_NAKS) + (nak))
#define DCA_CNT_DROP(drop) (DCA_CNT_RX_NAK(DCA_NR_NAKS) + (drop) - 1)
#define DCA_NR_COUNTERS DCA_CNT_DROP(DCA_DROP_END)

struct dca_counters {
	u64 value[DCA_NR_COUNTERS];
};

#endif /* DCA_BASE_COUNTERS_H */
