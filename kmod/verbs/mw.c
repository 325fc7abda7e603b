// SPDX-License-Identifier: GPL-2.0
/* Memory windows: keys that lend a peer part of a user region. */
#include "base/intercept.h"
#include "base/observe.h"
#include "verbs/mkey.h"

struct dca_mw {
	struct ib_mw ibmw;
	struct dca_mkey key;
};

static struct dca_mkey *mw_key(struct ib_mw *ibmw)
{
	return &container_of(ibmw, struct dca_mw, ibmw)->key;
}

static int dca_alloc_mw(struct ib_mw *ibmw, struct ib_udata *udata)
{
	struct dca_pool *pool = to_dca_pd(ibmw->pd)->pool;
	struct dca_mkey *key = mw_key(ibmw);
	int err = dca_check_feature(pool, "alloc_mw", memory_windows);

	if (err)
		return err;
	if (dca_intercept_create(pool, DCA_OBJECT_MW))
		return -ENOMEM;

	err = dca_mkey_add(key, ibmw->pd,
			   ibmw->type == IB_MW_TYPE_1 ? DCA_MKEY_WINDOW_1 : DCA_MKEY_WINDOW_2);
	if (err)
		return err;

	ibmw->rkey = key->grant.value;
	dca_strict_created(pool, DCA_OBJECT_MW, key->handle->num);
	dca_handle_publish(key->handle);
	return 0;
}

static void unbind(struct dca_grant *grant)
{
	if (grant->mr)
		atomic_dec(&grant->mr->windows);
}

static int dca_dealloc_mw(struct ib_mw *ibmw)
{
	struct dca_mkey *key = mw_key(ibmw);

	dca_observe_destroy_uobject(ibmw->uobject, DCA_OBJECT_MW, key->handle->num);
	dca_mkey_remove(key);
	unbind(&key->grant);
	return 0;
}

static int borrow_from(struct dca_mkey *region, const struct rxe_send_wr *wr,
		       struct dca_grant *grant, struct dca_failure *failure)
{
	u32 needed = IB_ACCESS_MW_BIND;
	int err;

	if (region->kind != DCA_MKEY_USER)
		return dca_blame(failure, DCA_CAUSE_KEY_WRONG_KIND);
	if (region->grant.value != wr->wr.mw.mr_lkey)
		return dca_blame(failure, DCA_CAUSE_KEY_UNKNOWN);

	/* Only then were the pages pinned for writing. */
	if (grant->access & (IB_ACCESS_REMOTE_WRITE | IB_ACCESS_REMOTE_ATOMIC))
		needed |= IB_ACCESS_LOCAL_WRITE;
	err = dca_grant_check(&region->grant, wr->wr.mw.addr, grant->length, needed, failure);
	if (err)
		return err;

	if (!atomic_inc_unless_negative(&region->grant.mr->windows))
		return dca_blame(failure, DCA_CAUSE_KEY_DEREGISTERED);
	grant->mr = region->grant.mr;
	grant->start = region->grant.start + (wr->wr.mw.addr - region->grant.iova);
	return 0;
}

/* Fills in the memory of @grant, and counts it as one of the region's windows. */
static int borrow(struct ib_qp *qp, const struct rxe_send_wr *wr, struct dca_grant *grant,
		  struct dca_failure *failure)
{
	struct dca_mkey *region = dca_mkey_get(qp->pd, wr->wr.mw.mr_lkey, failure);
	int err;

	if (!region)
		return -EINVAL;

	failure->key = wr->wr.mw.mr_lkey;
	err = borrow_from(region, wr, grant, failure);
	dca_mkey_put(region);
	return err;
}

static int bind_window(struct ib_qp *qp, struct dca_mkey *window, const struct rxe_send_wr *wr,
		       struct dca_failure *failure)
{
	const bool type_2 = window->kind == DCA_MKEY_WINDOW_2;
	struct dca_grant grant = {
		.iova = wr->wr.mw.access & IB_ZERO_BASED ? 0 : wr->wr.mw.addr,
		.length = wr->wr.mw.length,
		.value = window->handle->num << 8 | (u8)wr->wr.mw.rkey,
		.access = wr->wr.mw.access,
		.qpn = type_2 ? qp->qp_num : 0,
	};
	int err = 0;

	failure->key = wr->wr.mw.mw_rkey;
	if (!dca_mkey_is_mw(window) || (!type_2 && grant.access & IB_ZERO_BASED))
		return dca_blame(failure, DCA_CAUSE_KEY_WRONG_KIND);

	/* A bind of no length is how a type 1 window is invalidated. */
	if (grant.length)
		err = borrow(qp, wr, &grant, failure);
	else if (type_2)
		err = dca_blame(failure, DCA_CAUSE_BAD_LENGTH);
	if (err)
		return err;

	err = dca_mkey_install(window, &grant, failure);
	if (err)
		unbind(&grant);
	return err;
}

/* Carries out IB_WR_BIND_MW. Bottom halves are off. */
int dca_mw_bind(struct ib_qp *qp, const struct rxe_send_wr *wr, struct dca_failure *failure)
{
	struct dca_mkey *window = dca_mkey_get(qp->pd, wr->wr.mw.mw_rkey, failure);
	int err;

	if (!window)
		return -EINVAL;

	err = bind_window(qp, window, wr, failure);
	dca_mkey_put(window);
	return err;
}

const struct ib_device_ops dca_mw_ops = {
	.alloc_mw = dca_alloc_mw,
	.dealloc_mw = dca_dealloc_mw,
	INIT_RDMA_OBJ_SIZE(ib_mw, dca_mw, ibmw),
};
