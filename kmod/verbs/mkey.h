/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Memory keys. Regions and windows share one table; a key is an index into it,
 * shifted up by 8, and a byte that binding and fast registration may change.
 */
#ifndef DCA_VERBS_MKEY_H
#define DCA_VERBS_MKEY_H

#include <rdma/rdma_user_rxe.h>

#include "base/failure.h"
#include "base/intercept.h"
#include "verbs/access.h"
#include "verbs/context.h"
#include "verbs/paging.h"

#define DCA_ACCESS_REMOTE                                                           \
	(IB_ACCESS_REMOTE_READ | IB_ACCESS_REMOTE_WRITE | IB_ACCESS_REMOTE_ATOMIC | \
	 IB_ACCESS_FLUSH_GLOBAL | IB_ACCESS_FLUSH_PERSISTENT)

struct dca_mr;

/* The grant of the first two is fixed for life. */
enum dca_mkey_kind {
	DCA_MKEY_USER,
	DCA_MKEY_DMA,
	DCA_MKEY_FAST_REG,
	DCA_MKEY_WINDOW_1,
	DCA_MKEY_WINDOW_2
};

enum dca_mkey_action {
	DCA_MKEY_REGISTER,
	DCA_MKEY_DEREGISTER,
	DCA_MKEY_BIND,
	DCA_MKEY_INVALIDATE,
};

/**
 * struct dca_grant - what a key allows
 * @mr: the memory; NULL while the key allows nothing
 * @terms: the rest
 * @iova: the first address that requests may name
 * @length: how many bytes follow it
 * @start: where @iova lies in @mr's pages
 * @value: the whole key
 * @access: enum ib_access_flags
 * @qpn: the only QP that may use it, or 0
 */
struct dca_grant {
	struct dca_mr *mr;

	struct_group(terms,
		u64 iova;
		u64 length;
		u64 start;
		u32 value;
		u32 access;
		u32 qpn;
	);
};

/*
 * An access through a key that can be revoked is counted while it lasts. A
 * gather, for a send WQE, lasts while its packet is delivered, and so may wait for
 * a local responder's lock. Any other access waits for no QP's lock.
 */
enum dca_access_kind { DCA_ACCESS_GATHER, DCA_ACCESS_OTHER, DCA_NR_ACCESS_KINDS };

/**
 * struct dca_mkey - the part that MRs and MWs have in common
 * @handle: its index in the device's table
 * @pd: its protection domain
 * @kind: what it belongs to
 * @lock: guards @grant, and the start of an access; BH-safe, and never nested
 * @grant: what it allows now
 * @accesses: those under way; a new grant is installed only while there is none
 */
struct dca_mkey {
	struct dca_handle *handle;
	struct dca_pd *pd;
	enum dca_mkey_kind kind;
	spinlock_t lock; /* guards grant */
	struct dca_grant grant;
	atomic_t accesses[DCA_NR_ACCESS_KINDS];
};

/**
 * struct dca_mr - a memory region
 * @ibmr: ib_core's part
 * @key: its key
 * @umem: the pinned pages of a user region
 * @paging: the pages of an on-demand region, which has neither @umem nor @pages
 * @strict: strict/'s state, or NULL
 * @windows: windows bound to it; -1 once it is being deregistered
 * @page_shift: log2 of the size of each of @pages
 * @npages: how many of @pages are filled in
 * @max_pages: how many there is room for
 * @pages: kernel addresses; none for a DMA region, whose addresses are such already
 */
struct dca_mr {
	struct ib_mr ibmr;
	struct dca_mkey key;
	struct ib_umem *umem;
	struct dca_paging *paging;
	struct dca_strict_mr *strict;
	atomic_t windows;
	u8 page_shift;
	size_t npages;
	size_t max_pages;
	void **pages;
};

/**
 * struct dca_mr_ref - a checked range of an MR, usable until dca_mr_ref_put()
 * @mr: the memory
 * @start: where the range starts in @mr's pages
 * @count: the one of its key's counts of accesses that it is in, or NULL
 *
 * It stands for an open access: see access.h.
 */
struct dca_mr_ref {
	struct dca_mr *mr;
	u64 start;
	atomic_t *count;
};

extern const struct ib_device_ops dca_mr_ops, dca_mw_ops;

static inline u32 dca_mkey_index(u32 value)
{
	return value >> 8;
}

static inline bool dca_mkey_is_mw(const struct dca_mkey *key)
{
	return key->kind >= DCA_MKEY_WINDOW_1;
}

static inline bool dca_mkey_is_fixed(const struct dca_mkey *key)
{
	return key->kind <= DCA_MKEY_DMA;
}

static inline void dca_mkey_put(struct dca_mkey *key)
{
	dca_handle_put(key->handle);
}

/* Makes sure of the pages of @length bytes, @skip into the range, before they are touched. */
static inline int dca_mr_ref_enter(struct dca_mr_ref *ref, u32 skip, u32 length, u32 access,
				   struct dca_failure *failure)
{
	struct dca_paging *paging = ref->mr->paging;
	int err;

	if (likely(!paging))
		return 0;

	err = dca_paging_check(paging, ref->start + skip, length, access & ~IB_ACCESS_REMOTE_READ,
			       failure);
	if (err)
		failure->remote_key = access & DCA_ACCESS_REMOTE;
	return err;
}

static inline void dca_mr_ref_put(struct dca_mr_ref *ref)
{
	/* Pairs with the acquire in has_accesses(): the copy is over before the count falls. */
	if (unlikely(ref->count))
		atomic_dec_return_release(ref->count);
	dca_access_end();
}

/* The pages that it holds now. */
static inline size_t dca_mr_pages(const struct dca_mr *mr)
{
	return mr->paging ? READ_ONCE(mr->paging->present) : READ_ONCE(mr->npages);
}

/* The memory at @pos in @mr's pages. Cuts @len down to what is contiguous there. */
static inline void *dca_mr_at(const struct dca_mr *mr, u64 pos, u32 *len)
{
	u64 page_size, offset;

	if (mr->key.kind == DCA_MKEY_DMA)
		return (void *)(uintptr_t)pos;

	page_size = BIT_ULL(mr->page_shift);
	offset = pos & (page_size - 1);
	*len = min_t(u64, *len, page_size - offset);
	if (unlikely(mr->paging))
		return dca_paging_page(mr->paging, pos) + offset;
	return mr->pages[pos >> mr->page_shift] + offset;
}

u32 dca_mkey_first_value(const struct dca_device *dev, u32 index);
int dca_mkey_add(struct dca_mkey *key, struct ib_pd *ibpd, enum dca_mkey_kind kind);
void dca_mkey_remove(struct dca_mkey *key);
struct dca_grant dca_mkey_grant(struct dca_mkey *key);

/* The rest is for the engine, under RCU. On failure each says why in @failure. */
struct dca_mkey *dca_mkey_get(struct ib_pd *pd, u32 value, struct dca_failure *failure);
int dca_grant_refuse(const struct dca_grant *grant, u64 addr, u64 length, u32 access,
		     struct dca_failure *failure);
int dca_mkey_access_slow(struct dca_mkey *key, struct ib_qp *qp, struct ib_pd *pd,
			 struct rxe_sge range, u32 access, struct dca_mr_ref *ref,
			 struct dca_failure *failure);
int dca_mkey_invalidate(struct ib_qp *qp, u32 value, bool remote, struct dca_failure *failure);
int dca_mkey_install(struct dca_mkey *key, const struct dca_grant *grant,
		     struct dca_failure *failure);
int dca_mr_fast_register(struct ib_qp *qp, u32 value, u32 access, struct dca_failure *failure);
int dca_mw_bind(struct ib_qp *qp, const struct rxe_send_wr *wr, struct dca_failure *failure);

/* An empty range is always in bounds. */
static inline bool dca_grant_allows(const struct dca_grant *grant, u64 addr, u64 length, u32 access)
{
	const u64 offset = addr - grant->iova;

	return !(access & ~grant->access) &&
	       (likely(offset <= grant->length && length <= grant->length - offset) || !length);
}

static inline int dca_grant_check(const struct dca_grant *grant, u64 addr, u64 length, u32 access,
				  struct dca_failure *failure)
{
	if (dca_grant_allows(grant, addr, length, access))
		return 0;
	return dca_grant_refuse(grant, addr, length, access, failure);
}

static inline struct dca_mr_ref dca_grant_ref(const struct dca_grant *grant, u64 addr)
{
	return (struct dca_mr_ref){ grant->mr, grant->start + (addr - grant->iova) };
}

/*
 * Checks that @qp may have @access to @range, and fills in @ref. @pd is the
 * QP's own, or for a shared receive its SRQ's. Bottom halves are off.
 */
static __always_inline int dca_mkey_access(struct ib_qp *qp, struct ib_pd *pd, struct rxe_sge range,
					   u32 access, struct dca_mr_ref *ref,
					   struct dca_failure *failure)
{
	struct dca_handle *handle;
	struct dca_mkey *key;

	dca_access_begin();
	handle = dca_table_find(to_dca_dev(pd->device)->tables, DCA_TABLE_MKEY,
				dca_mkey_index(range.lkey));
	key = handle ? handle->object : NULL;

	if (likely(key && dca_mkey_is_fixed(key) && &key->pd->ibpd == pd &&
		   key->grant.value == range.lkey &&
		   dca_grant_allows(&key->grant, range.addr, range.length, access))) {
		*ref = dca_grant_ref(&key->grant, range.addr);
	} else if (dca_mkey_access_slow(key, qp, pd, range, access, ref, failure)) {
		dca_access_end();
		return -EINVAL;
	}

	if (access & DCA_ACCESS_REMOTE && dca_is_strict(ref->mr))
		dca_strict_remote_access(qp, ref, range.length);
	return 0;
}

#endif /* DCA_VERBS_MKEY_H */
