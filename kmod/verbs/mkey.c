// SPDX-License-Identifier: GPL-2.0
#include <linux/jhash.h>

#include "base/intercept.h"
#include "base/observe.h"
#include "verbs/mkey.h"
#include "verbs/trace.h"

/*
 * The first key of an index. Since it can be computed again, a deregistered key can be
 * told from one that was never issued, with no history kept.
 */
u32 dca_mkey_first_value(const struct dca_device *dev, u32 index)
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

	key->grant.value = dca_mkey_first_value(dev, key->handle->num);
	return 0;
}

/* Returns when no request is using the key. */
void dca_mkey_remove(struct dca_mkey *key)
{
	dca_table_remove(to_dca_dev(key->pd->ibpd.device), DCA_TABLE_MKEY, key->handle);
	dca_accesses_wait();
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

/* Checks that there is a @key at @value's index, and that it is in @pd. */
static int check_pd(const struct dca_mkey *key, struct ib_pd *pd, u32 value,
		    struct dca_failure *failure)
{
	struct dca_device *dev = to_dca_dev(pd->device);
	const u32 index = dca_mkey_index(value);
	bool genuine;

	if (key && &key->pd->ibpd == pd)
		return 0;

	genuine = value == dca_mkey_first_value(dev, index);
	if (key) {
		genuine |= value == READ_ONCE(key->grant.value);
		failure->cause = genuine ? DCA_CAUSE_KEY_WRONG_PD : DCA_CAUSE_KEY_UNKNOWN;
	} else {
		genuine &= dca_table_has_issued(dev, DCA_TABLE_MKEY, index);
		failure->cause = genuine ? DCA_CAUSE_KEY_DEREGISTERED : DCA_CAUSE_KEY_UNKNOWN;
	}
	failure->key = value;
	return -EINVAL;
}

/* Looks up and holds the key at @value's index, if it is in @pd. Ignores the low byte. */
struct dca_mkey *dca_mkey_get(struct ib_pd *pd, u32 value, struct dca_failure *failure)
{
	struct dca_mkey *key =
		dca_table_get(to_dca_dev(pd->device), DCA_TABLE_MKEY, dca_mkey_index(value));

	if (!check_pd(key, pd, value, failure))
		return key;
	if (key)
		dca_mkey_put(key);
	return NULL;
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

/* Checks that @value is the key's present value, and that @qp may use it. */
static int check_value(const struct dca_mkey *key, const struct ib_qp *qp, u32 value,
		       struct dca_failure *failure)
{
	if (key->grant.value != value || !key->grant.mr)
		return dca_blame(failure, dca_mkey_is_fixed(key) ? DCA_CAUSE_KEY_UNKNOWN :
								   DCA_CAUSE_KEY_INVALIDATED);
	if (key->grant.qpn && key->grant.qpn != qp->qp_num)
		return dca_blame(failure, DCA_CAUSE_KEY_WRONG_QP);
	return 0;
}

static int access_range(struct dca_mkey *key, struct ib_qp *qp, const struct rxe_sge *range,
			u32 access, struct dca_mr_ref *ref, struct dca_failure *failure)
{
	int err;

	lockdep_assert_held(&key->lock);

	if (dca_mkey_is_mw(key) && !(access & DCA_ACCESS_REMOTE))
		return dca_blame(failure, DCA_CAUSE_KEY_WRONG_KIND);

	err = check_value(key, qp, range->lkey, failure) ?:
	      dca_grant_check(&key->grant, range->addr, range->length, access, failure);
	if (err)
		return err;

	*ref = dca_grant_ref(&key->grant, range->addr);
	ref->count = &key->accesses[access ? DCA_ACCESS_OTHER : DCA_ACCESS_GATHER];
	atomic_inc(ref->count);
	return 0;
}

/* The rest of dca_mkey_access(): @key, which may be NULL, can be revoked or will be refused. */
int dca_mkey_access_slow(struct dca_mkey *key, struct ib_qp *qp, struct ib_pd *pd,
			 struct rxe_sge range, u32 access, struct dca_mr_ref *ref,
			 struct dca_failure *failure)
{
	int err = check_pd(key, pd, range.lkey, failure);

	if (!err) {
		spin_lock(&key->lock);
		err = access_range(key, qp, &range, access, ref, failure);
		spin_unlock(&key->lock);
	}
	if (err) {
		failure->key = range.lkey;
		failure->addr = range.addr;
		failure->length = range.length;
		failure->remote_key = access & DCA_ACCESS_REMOTE;
	}
	return err;
}

static bool has_accesses(const struct dca_mkey *key, bool gathers_too)
{
	/* These pair with the release in dca_mr_ref_put(). */
	return atomic_read_acquire(&key->accesses[DCA_ACCESS_OTHER]) ||
	       (gathers_too && atomic_read_acquire(&key->accesses[DCA_ACCESS_GATHER]));
}

/* Lets no new access start. Returns the MR that an MW was bound to, for finish_revoke(). */
static struct dca_mr *start_revoke(struct dca_mkey *key)
{
	struct dca_mr *mr = key->grant.mr;

	lockdep_assert_held(&key->lock);

	WRITE_ONCE(key->grant.mr, NULL);
	return dca_mkey_is_mw(key) ? mr : NULL;
}

/*
 * Spins until the accesses through the old grant are over. Each is one packet's copy,
 * on another CPU with bottom halves off. A new grant proves that they are over, so
 * accesses through that one cannot keep us here.
 *
 * A responder must not wait for gathers, which may be waiting for its lock. Their
 * memory stays in use anyway, until their own WQEs complete.
 */
static void finish_revoke(struct dca_mkey *key, struct dca_mr *bound_to, bool in_responder)
{
	/* Pairs with the release in dca_mkey_install(). */
	while (has_accesses(key, !in_responder) && !smp_load_acquire(&key->grant.mr))
		cpu_relax();

	/* Only now may the MR be deregistered. */
	if (bound_to)
		atomic_dec(&bound_to->windows);
}

static int check_invalidate(struct dca_mkey *key, struct ib_qp *qp, u32 value,
			    struct dca_failure *failure)
{
	lockdep_assert_held(&key->lock);

	if (key->kind != DCA_MKEY_FAST_REG && key->kind != DCA_MKEY_WINDOW_2)
		return dca_blame(failure, DCA_CAUSE_KEY_WRONG_KIND);

	/* Kernel users invalidate an MR ahead of each use, whatever its state. */
	if (key->kind == DCA_MKEY_FAST_REG && !key->grant.mr)
		return 0;
	return check_value(key, qp, value, failure);
}

/*
 * For LOCAL_INV, or if @remote for a SEND with invalidate. Once this returns 0, no
 * byte moves under the key. Bottom halves are off.
 */
int dca_mkey_invalidate(struct ib_qp *qp, u32 value, bool remote, struct dca_failure *failure)
{
	struct dca_mkey *key = dca_mkey_get(qp->pd, value, failure);
	struct dca_mr *bound_to = NULL;
	int err;

	if (!key)
		return -EINVAL;

	spin_lock(&key->lock);
	err = check_invalidate(key, qp, value, failure);
	if (!err && key->grant.mr) {
		bound_to = start_revoke(key);
		trace_dca_mr(key, DCA_MKEY_INVALIDATE);
	}
	spin_unlock(&key->lock);

	if (err)
		failure->key = value;
	else
		finish_revoke(key, bound_to, remote);
	dca_mkey_put(key);
	return err;
}

/*
 * Gives @key a new grant, for a bind or a fast registration. Only a type 1 MW may
 * still have an old one, which is revoked first. Bottom halves are off.
 */
int dca_mkey_install(struct dca_mkey *key, const struct dca_grant *grant,
		     struct dca_failure *failure)
{
	struct dca_mr *bound_to;

	spin_lock(&key->lock);
	while (key->grant.mr || has_accesses(key, true)) {
		if (key->grant.mr && key->kind != DCA_MKEY_WINDOW_1) {
			failure->key = key->grant.value;
			spin_unlock(&key->lock);
			return dca_blame(failure, DCA_CAUSE_KEY_IN_USE);
		}
		bound_to = start_revoke(key);
		spin_unlock(&key->lock);
		finish_revoke(key, bound_to, false);
		spin_lock(&key->lock);
	}

	key->grant.terms = grant->terms;
	/* Pairs with the acquire in finish_revoke(). */
	smp_store_release(&key->grant.mr, grant->mr);
	trace_dca_mr(key, dca_mkey_is_mw(key) ? DCA_MKEY_BIND : DCA_MKEY_REGISTER);
	spin_unlock(&key->lock);
	return 0;
}
