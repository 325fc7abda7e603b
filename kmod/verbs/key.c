// SPDX-License-Identifier: GPL-2.0
#include <linux/jhash.h>

#include "diag/snapshot.h"
#include "diag/trace.h"
#include "verbs/key.h"
#include "verbs/qp.h"

/*
 * The key that an index starts with. Since it can be worked out again, we can
 * tell a key that has been deregistered from one that never was, with no history.
 */
static u32 first_value(const struct dca_device *dev, u32 index)
{
	return index << 8 | (u8)jhash_1word(index, dev->key_seed);
}

/* Gives @key a value. The caller fills in the rest of the grant, then publishes the handle. */
int dca_key_add(struct dca_key *key, struct ib_pd *ibpd, enum dca_key_kind kind)
{
	struct dca_device *dev = to_dca_dev(ibpd->device);

	spin_lock_init(&key->lock);
	key->pd = to_dca_pd(ibpd);
	key->kind = kind;
	key->handle = dca_table_add(dev, DCA_TABLE_KEY, key, 0, GFP_KERNEL);
	if (IS_ERR(key->handle))
		return PTR_ERR(key->handle);

	key->grant.value = first_value(dev, key->handle->num);
	return 0;
}

/* Returns when no request is using the key. */
void dca_key_remove(struct dca_key *key)
{
	dca_table_remove(to_dca_dev(key->pd->ibpd.device), DCA_TABLE_KEY, key->handle);
	dca_snapshot_last_key(key);
	trace_dca_mr(key, DCA_KEY_DEREGISTER);
}

/* A moment's view. Its @mr may be tested, but not followed. */
struct dca_grant dca_key_grant(struct dca_key *key)
{
	struct dca_grant grant;

	spin_lock_bh(&key->lock);
	grant = key->grant;
	spin_unlock_bh(&key->lock);
	return grant;
}

/* Says why @value is of no use, and puts @key, which is what its index holds, if anything. */
void dca_key_refuse(struct dca_device *dev, struct dca_key *key, u32 value, struct dca_fault *fault)
{
	const u32 index = dca_key_index(value);
	bool genuine = value == first_value(dev, index);

	if (key) {
		genuine |= value == READ_ONCE(key->grant.value);
		fault->cause = genuine ? DCA_CAUSE_KEY_WRONG_PD : DCA_CAUSE_KEY_UNKNOWN;
		dca_key_put(key);
	} else {
		genuine &= dca_table_has_issued(dev, DCA_TABLE_KEY, index);
		fault->cause = genuine ? DCA_CAUSE_KEY_DEREGISTERED : DCA_CAUSE_KEY_UNKNOWN;
	}
	fault->key = value;
}

/* Says why @grant does not allow @access to a range. */
int dca_grant_refuse(const struct dca_grant *grant, u64 addr, u64 length, u32 access,
		     struct dca_fault *fault)
{
	fault->key = grant->value;
	fault->addr = addr;
	fault->length = length;
	fault->region_addr = grant->iova;
	fault->region_length = grant->length;
	if (access & ~grant->access)
		return dca_blame_amount(fault, DCA_CAUSE_KEY_PERMISSION, access, grant->access);
	return dca_blame(fault, DCA_CAUSE_KEY_BOUNDS);
}

static bool is_fixed(const struct dca_key *key)
{
	return key->kind <= DCA_KEY_DMA;
}

/* Whether @value is the key as it stands, for @qp. */
static int check_value(const struct dca_key *key, const struct dca_qp *qp, u32 value,
		       struct dca_fault *fault)
{
	if (key->grant.value != value || !key->grant.mr)
		return dca_blame(fault, is_fixed(key) ? DCA_CAUSE_KEY_UNKNOWN :
							DCA_CAUSE_KEY_INVALIDATED);
	if (key->grant.qpn && key->grant.qpn != qp->ibqp.qp_num)
		return dca_blame(fault, DCA_CAUSE_KEY_WRONG_QP);
	return 0;
}

static __always_inline int pin_range(struct dca_key *key, struct dca_qp *qp,
				     const struct rxe_sge *range, u32 access, struct dca_pin *pin,
				     struct dca_fault *fault)
{
	int err;

	if (dca_key_is_window(key) && !(access & DCA_ACCESS_REMOTE))
		return dca_blame(fault, DCA_CAUSE_KEY_WRONG_KIND);

	err = check_value(key, qp, range->lkey, fault) ?:
	      dca_grant_check(&key->grant, range->addr, range->length, access, fault);
	if (err)
		return err;

	pin->mr = key->grant.mr;
	pin->start = key->grant.start + (range->addr - key->grant.iova);
	/* While the window is bound, its region is still in the table. */
	if (dca_key_is_window(key))
		refcount_inc(&pin->mr->key.handle->ref);
	return 0;
}

/*
 * Checks that @qp may have @access to @range, and holds the region. @pd is the
 * QP's own, or for a shared receive its SRQ's. Bottom halves are off.
 */
int dca_key_pin(struct dca_qp *qp, struct ib_pd *pd, const struct rxe_sge *range, u32 access,
		struct dca_pin *pin, struct dca_fault *fault)
{
	struct dca_key *key = dca_key_get(pd, range->lkey, fault);
	int err = -EINVAL;

	if (key) {
		if (is_fixed(key)) {
			err = pin_range(key, qp, range, access, pin, fault);
		} else {
			spin_lock(&key->lock);
			err = pin_range(key, qp, range, access, pin, fault);
			spin_unlock(&key->lock);
		}

		/* For a region, the lookup's reference is the pin's. */
		if (err || dca_key_is_window(key))
			dca_key_put(key);
	}

	if (unlikely(err)) {
		fault->key = range->lkey;
		fault->addr = range->addr;
		fault->length = range->length;
		fault->remote_key = access & DCA_ACCESS_REMOTE;
	}
	return err;
}

static int invalidate(struct dca_key *key, struct dca_qp *qp, u32 value, struct dca_fault *fault)
{
	int err;

	if (key->kind != DCA_KEY_FAST_REG && key->kind != DCA_KEY_WINDOW_2)
		return dca_blame(fault, DCA_CAUSE_KEY_WRONG_KIND);

	/* Kernel users invalidate a region ahead of each use, whatever its state. */
	if (key->kind == DCA_KEY_FAST_REG && !key->grant.mr)
		return 0;

	err = check_value(key, qp, value, fault);
	if (err)
		return err;

	if (dca_key_is_window(key))
		atomic_dec(&key->grant.mr->windows);
	key->grant.mr = NULL;
	trace_dca_mr(key, DCA_KEY_INVALIDATE);
	return 0;
}

/* For a local invalidate, and for a send with invalidate. Bottom halves are off. */
int dca_key_invalidate(struct dca_qp *qp, u32 value, struct dca_fault *fault)
{
	struct dca_key *key = dca_key_get(qp->ibqp.pd, value, fault);
	int err;

	if (!key)
		return -EINVAL;

	spin_lock(&key->lock);
	err = invalidate(key, qp, value, fault);
	spin_unlock(&key->lock);
	dca_key_put(key);

	if (err)
		fault->key = value;
	return err;
}

/*
 * Whether another CPU may still be copying through a fast-registered region that
 * has just been invalidated. Its owner frees the memory as soon as it is told.
 */
bool dca_key_is_pinned(struct dca_qp *qp, u32 value)
{
	struct dca_key *key = dca_table_get(dca_qp_dev(qp), DCA_TABLE_KEY, dca_key_index(value));
	bool pinned;

	if (!key)
		return false;

	/* One reference is the table's, and one is ours. */
	pinned = key->kind == DCA_KEY_FAST_REG && refcount_read(&key->handle->ref) > 2;
	dca_key_put(key);
	return pinned;
}
