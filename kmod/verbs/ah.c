// SPDX-License-Identifier: GPL-2.0
#include <net/ipv6.h>
#include <rdma/ib_cache.h>
#include <rdma/rdma_user_rxe.h>

#include "base/intercept.h"
#include "base/observe.h"
#include "verbs/ah.h"
#include "verbs/context.h"

/* Allocated apart from the AH and freed through RCU, since destroying an AH may not sleep. */
struct dca_address {
	struct dca_av av;
	const struct ib_pd *ibpd;
	struct rcu_head rcu;
};

struct dca_ah {
	struct ib_ah ibah;
	struct dca_handle *handle;
	struct dca_address *address;
};

static struct dca_ah *to_dca_ah(struct ib_ah *ibah)
{
	return container_of(ibah, struct dca_ah, ibah);
}

/* ib_core has checked the port, and found the source GID. */
int dca_av_from_attr(struct dca_av *av, const struct rdma_ah_attr *attr)
{
	const struct ib_global_route *grh = rdma_ah_read_grh(attr);

	if (!(rdma_ah_get_ah_flags(attr) & IB_AH_GRH) || !grh->sgid_attr)
		return -EINVAL;
	av->netdev = rcu_access_pointer(grh->sgid_attr->ndev);
	if (!av->netdev)
		return -ENODEV;

	memcpy(&av->sgid, &grh->sgid_attr->gid, sizeof(av->sgid));
	memcpy(&av->dgid, &grh->dgid, sizeof(av->dgid));
	av->flow_label = grh->flow_label & IB_GRH_FLOWLABEL_MASK;
	av->sgid_index = grh->sgid_index;
	av->hop_limit = grh->hop_limit;
	av->traffic_class = grh->traffic_class;
	av->sl = rdma_ah_get_sl(attr);
	return 0;
}

void dca_av_to_attr(const struct dca_av *av, struct rdma_ah_attr *attr)
{
	union ib_gid dgid;

	memcpy(&dgid, &av->dgid, sizeof(dgid));
	attr->type = RDMA_AH_ATTR_TYPE_ROCE;
	rdma_ah_set_port_num(attr, DCA_PORT);
	rdma_ah_set_sl(attr, av->sl);
	rdma_ah_set_grh(attr, &dgid, av->flow_label, av->sgid_index, av->hop_limit,
			av->traffic_class);
}

/* The GID of ours that @av, a vector of @dev, leads to; NULL if it leads to the wire. Under RCU. */
const struct dca_gid *dca_av_local_dest(const struct dca_device *dev, const struct dca_av *av)
{
	const struct dca_gid *source = dca_gid_find(dev, &av->sgid, av->netdev);

	if (!source || ipv6_addr_equal(&av->sgid, &av->dgid))
		return source;
	return dca_gid_reached_from(source->netdev, &av->dgid);
}

u32 dca_ah_num(struct ib_ah *ibah)
{
	return to_dca_ah(ibah)->handle->num;
}

/* Copies out the vector of a handle in @ibpd. */
int dca_ah_lookup(struct ib_pd *ibpd, u32 num, struct dca_av *av)
{
	struct dca_address *address;
	int err = -EINVAL;

	rcu_read_lock();
	address = dca_table_peek(to_dca_dev(ibpd->device), DCA_TABLE_AH, num);
	if (address && address->ibpd == ibpd) {
		*av = address->av;
		err = 0;
	}
	rcu_read_unlock();
	return err;
}

/* A provider before rdma-core 38 has no AH numbers, and puts the address in each WQE. */
int dca_av_from_wqe(struct ib_device *ibdev, const struct rxe_av *given, struct dca_av *av)
{
	const struct rxe_global_route *grh = &given->grh;
	const struct ib_gid_attr *source;
	struct rdma_ah_attr attr = {};
	union ib_gid dgid;
	int err;

	source = rdma_get_gid_attr(ibdev, given->port_num, grh->sgid_index);
	if (IS_ERR(source))
		return PTR_ERR(source);

	memcpy(&dgid, &grh->dgid, sizeof(dgid));
	rdma_move_grh_sgid_attr(&attr, &dgid, grh->flow_label, grh->hop_limit, grh->traffic_class,
				source);
	err = dca_av_from_attr(av, &attr);
	rdma_destroy_ah_attr(&attr);
	return err;
}

static int dca_destroy_ah(struct ib_ah *ibah, u32 flags)
{
	struct dca_ah *ah = to_dca_ah(ibah);

	dca_observe_destroy_uobject(ibah->uobject, DCA_OBJECT_AH, ah->handle->num);
	dca_table_remove(to_dca_dev(ibah->device), DCA_TABLE_AH, ah->handle);
	kfree_rcu(ah->address, rcu);
	return 0;
}

static int dca_create_ah(struct ib_ah *ibah, struct rdma_ah_init_attr *init,
			 struct ib_udata *udata)
{
	const gfp_t gfp = init->flags & RDMA_CREATE_AH_SLEEPABLE ? GFP_KERNEL : GFP_ATOMIC;
	struct dca_address address = { .ibpd = ibah->pd };
	struct rxe_create_ah_resp response = {};
	struct dca_ah *ah = to_dca_ah(ibah);
	int err;

	err = dca_av_from_attr(&address.av, init->ah_attr);
	if (err)
		return err;

	if (dca_intercept_create(to_dca_pd(ibah->pd)->pool, DCA_OBJECT_AH))
		return -ENOMEM;

	ah->address = kmemdup(&address, sizeof(address), gfp);
	if (!ah->address)
		return -ENOMEM;
	ah->handle = dca_table_add(to_dca_dev(ibah->device), DCA_TABLE_AH, ah->address, 0, gfp);
	if (IS_ERR(ah->handle)) {
		kfree(ah->address);
		return PTR_ERR(ah->handle);
	}

	response.ah_num = ah->handle->num;
	err = udata && udata->outlen ? dca_respond(udata, &response, sizeof(response)) : 0;
	if (err)
		dca_destroy_ah(ibah, 0);
	else if (udata)
		dca_strict_created(to_dca_pd(ibah->pd)->pool, DCA_OBJECT_AH, ah->handle->num);
	return err;
}

static int dca_query_ah(struct ib_ah *ibah, struct rdma_ah_attr *attr)
{
	dca_av_to_attr(&to_dca_ah(ibah)->address->av, attr);
	return 0;
}

const struct ib_device_ops dca_ah_ops = {
	DCA_CREATE_AH_OPS(dca_create_ah),
	.query_ah = dca_query_ah,
	.destroy_ah = dca_destroy_ah,
	INIT_RDMA_OBJ_SIZE(ib_ah, dca_ah, ibah),
};
