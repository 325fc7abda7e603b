/* SPDX-License-Identifier: GPL-2.0 */
/* Address vectors, and the address handles that UD requests name them by. */
#ifndef DCA_VERBS_AH_H
#define DCA_VERBS_AH_H

#include <rdma/rdma_user_rxe.h>

#include "core/gid.h"

/*
 * IPv4 addresses are in their IPv4-mapped form. @netdev is that of the source GID. It
 * is not held, and serves only to find that GID again.
 */
struct dca_av {
	struct in6_addr sgid;
	struct in6_addr dgid;
	const struct net_device *netdev;
	u32 flow_label;
	u8 sgid_index;
	u8 hop_limit;
	u8 traffic_class;
	u8 sl;
};

/* The room for the GRH, or an IPv4 header, at the start of a UD receive buffer. */
#define DCA_GRH_LEN sizeof(union rdma_network_hdr)

extern const struct ib_device_ops dca_ah_ops;

int dca_av_from_attr(struct dca_av *av, const struct rdma_ah_attr *attr);
int dca_av_from_wqe(struct ib_device *ibdev, const struct rxe_av *given, struct dca_av *av);
void dca_av_to_attr(const struct dca_av *av, struct rdma_ah_attr *attr);
const struct dca_gid *dca_av_local_dest(const struct dca_device *dev, const struct dca_av *av);

u32 dca_ah_num(struct ib_ah *ibah);
int dca_ah_lookup(struct ib_pd *ibpd, u32 num, struct dca_av *av);

#endif /* DCA_VERBS_AH_H */
