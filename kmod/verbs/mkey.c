// SPDX-License-Identifier: GPL-2.0
#include <linux/jhash.h>

#include "base/observe.h"
#include "verbs/mkey.h"
#include "verbs/trace.h"

/*
 * The first key of an index. Since it can be computed again, a deregistered key can be
 * told from one that was never issued, with no history kept.
 */
static u32 first_value(const struct dca_device *dev, u32 index)
{
	return index << 8 | (u8)jhash_1word(index, dev->key_seed);
}

/* Gives @key a value. The caller fills in the rest of the grant, then publishes the handle. */
int dca_mkey_add(struct dca_mkey *key, struct ib_pd *ibpd, enum dca_mkey_kind kind)
{
	struct dca_device *dev = to_dca_dev(ibpd->device);

	spin_lock_init(&key->lock);
	key->pd = to_dca_pd(ibpd);
	key->kind = kind;
	key->handle = dca_table_add(dev, DCA_TABLE_MKEY, key, 0, GFP_KERNEL);
	if (IS_ERR(key->handle))
		return PTR_ERR(key->handle);

	key->grant.value = first_value(dev, key->handle->num);
	return 0;
}

/* Returns when no request is using the key. */
void dca_mkey_remove(struct dca_mkey *key)
{
	dca_table_remove(to_dca_dev(key->pd->ibpd.device), DCA_TABLE_MKEY, key->handle);
	dca_observe_last_mkey(key);
	trace_dca_mr(key, DCA_MKEY_DEREGISTER);
}

/* A copy of the key's grant. Its @mr may be tested, but not dereferenced. */
struct dca_grant dca_mkey_grant(struct dca_mkey *key)
{
	struct dca_grant grant;

	spin_lock_bh(&key->lock);
	grant = key->grant;
	spin_unlock_bh(&key->lock);
	return grant;
}

/* Records why @value is unusable. Puts @key, the key at that index, unless it is NULL. */
void dca_mkey_refuse(struct dca_device *dev, struct dca_mkey *key, u32 value,
		     struct dca_failure *failure)
{
	const u32 index = dca_mkey_index(value);
	bool genuine = value == first_value(dev, index);

	if (key) {
		genuine |= value == READ_ONCE(key->grant.value);
		failure->cause = genuine ? DCA_CAUSE_KEY_WRONG_PD : DCA_CAUSE_KEY_UNKNOWN;
		dca_mkey_put(key);
	} else {
		genuine &= dca_table_has_issued(dev, DCA_TABLE_MKEY, index);
		failure->cause = genuine ? DCA_CAUSE_KEY_DEREGISTERED : DCA_CAUSE_KEY_UNKNOWN;
	}
	failure->key = value;
}

/* Says why @grant does not allow @access to a range. */
int dca_grant_refuse(const struct dca_grant *grant, u64 addr, u64 length, u32 access,
		     struct dca_failure *failure)
{
	failure->key = grant->value;
	failure->addr = addr;
	failure->length = length;
	failure->region_addr = grant->iova;
	failure->region_length = grant->length;
	if (access & ~grant->access)
		return dca_blame_amount(failure, DCA_CAUSE_KEY_PERMISSION, access, grant->access);
	return dca_blame(failure, DCA_CAUSE_KEY_BOUNDS);
}

static bool is_fixed(const struct dca_mkey *key)
{
	return key->kind <= DCA_MKEY_DMA;
}

/* Checks that @value is the key's present value, and that @qp may use it. */
static int check_value(const struct dca_mkey *key, const struct ib_qp *qp, u32 value,
		       struct dca_failure *failure)
{
	if (key->grant.value != value || !key->grant.mr)
		return dca_blame(failure, is_fixed(key) ? DCA_CAUSE_KEY_UNKNOWN :
							DCA_CAUSE_KEY_INVALIDATED);
	if (key->grant.qpn && key->grant.qpn != qp->qp_num)
		return dca_blame(failure, DCA_CAUSE_KEY_WRONG_QP);
	return 0;
}

static __always_inline int access_range(struct dca_mkey *key, struct ib_qp *qp,
					const struct rxe_sge *range, u32 access,
					struct dca_mr_ref *ref, struct dca_failure *failure)
{
	int err;

	if (dca_mkey_is_mw(key) && !(access & DCA_ACCESS_REMOTE))
		return dca_blame(failure, DCA_CAUSE_KEY_WRONG_KIND);

	err = check_value(key, qp, range->lkey, failure) ?:
	      dca_grant_check(&key->grant, range->addr, range->length, access, failure);
	if (err)
		return err;

	ref->mr = key->grant.mr;
	ref->start = key->grant.start + (range->addr - key->grant.iova);
	/* While the window is bound, its region is still in the table. */
	if (dca_mkey_is_mw(key))
		refcount_inc(&ref->mr->key.handle->ref);
	return 0;
}

/*
 * Checks that @qp may have @access to @range, and holds the region. @pd is the
 * QP's own, or for a shared receive its SRQ's. Bottom halves are off.
 */
int dca_mkey_access(struct ib_qp *qp, struct ib_pd *pd, const struct rxe_sge *range, u32 access,
		    struct dca_mr_ref *ref, struct dca_failure *failure)
{
	struct dca_mkey *key = dca_mkey_get(pd, range->lkey, failure);
	int err = -EINVAL;

	if (key) {
		if (is_fixed(key)) {
			err = access_range(key, qp, range, access, ref, failure);
		} else {
			spin_lock(&key->lock);
			err = access_range(key, qp, range, access, ref, failure);
			spin_unlock(&key->lock);
		}

		/* For a region, the lookup's reference is the pin's. */
		if (err || dca_mkey_is_mw(key))
			dca_mkey_put(key);
	}

	if (unlikely(err)) {
		failure->key = range->lkey;
		failure->addr = range->addr;
		failure->length = range->length;
		failure->remote_key = access & DCA_ACCESS_REMOTE;
	}
	return err;
}

static int invalidate(struct dca_mkey *key, struct ib_qp *qp, u32 value,
		      struct dca_failure *failure)
{
	int err;

	lockdep_assert_held(&key->lock);

	if (key->kind != DCA_MKEY_FAST_REG && key->kind != DCA_MKEY_WINDOW_2)
		return dca_blame(failure, DCA_CAUSE_KEY_WRONG_KIND);

	/* Kernel users invalidate a region ahead of each use, whatever its state. */
	if (key->kind == DCA_MKEY_FAST_REG && !key->grant.mr)
		return 0;

	err = check_value(key, qp, value, failure);
	if (err)
		return err;

	if (dca_mkey_is_mw(key))
		atomic_dec(&key->grant.mr->windows);
	key->grant.mr = NULL;
	trace_dca_mr(key, DCA_MKEY_INVALIDATE);
	return 0;
}

/* For a local invalidate, and for a send with invalidate. Bottom halves are off. */
int dca_mkey_invalidate(struct ib_qp *qp, u32 value, struct dca_failure *failure)
{
	struct dca_mkey *key = dca_mkey_get(qp->pd, value, failure);
	int err;

	if (!key)
		return -EINVAL;

	spin_lock(&key->lock);
	err = invalidate(key, qp, value, failure);
	spin_unlock(&key->lock);
	dca_mkey_put(key);

	if (err)
		failure->key = value;
	return err;
}

/*
 * Whether another CPU may still be copying through a fast-registered region that
 * has just been invalidated. Its owner frees the memory as soon as it is told.
 */
bool dca_mkey_is_busy(struct ib_qp *qp, u32 value)
{
	struct dca_mkey *key =
		dca_table_get(to_dca_dev(qp->device), DCA_TABLE_MKEY, dca_mkey_index(value));
	bool pinned;

	if (!key)
		return false;

	/* One reference is the table's, and one is ours. */
	pinned = key->kind == DCA_MKEY_FAST_REG && refcount_read(&key->handle->ref) > 2;
	dca_mkey_put(key);
	return pinned;
}
