// SPDX-License-Identifier: GPL-2.0
/* MRs that are deregistered too soon, or whose memory has gone from under them. */
#include <rdma/ib_umem.h>

#include "strict/tracked.h"

/* Where the range of @ref starts in the program, whatever addresses its requests use. */
unsigned long dca_region_address(const struct dca_mr_ref *ref)
{
	return (ref->mr->umem->address & PAGE_MASK) + ref->start;
}

static struct dca_subject region_subject(const struct dca_strict_mr *region)
{
	return (struct dca_subject){ DCA_OBJECT_MR, region->mr->ibmr.lkey, .site = region->site };
}

static bool invalidate(struct mmu_interval_notifier *notifier,
		       const struct mmu_notifier_range *range,
		       unsigned long sequence)
{
	struct dca_strict_mr *region = container_of(notifier, struct dca_strict_mr, notifier);
	const unsigned long first = region->mr->umem->address & PAGE_MASK;
	const unsigned long end = min(range->end, first + (region->mr->npages << PAGE_SHIFT));
	unsigned long at;

	if (!dca_mmu_event_unmaps(notifier, range, sequence))
		return true;
	for (at = max(range->start, first); at < end; at += PAGE_SIZE)
		set_bit((at - first) >> PAGE_SHIFT, region->unmapped);
	return true;
}

static const struct mmu_interval_notifier_ops notifier_ops = { .invalidate = invalidate };

int dca_strict_add_mr(struct dca_pool *pool, struct dca_mr *mr)
{
	struct dca_strict_mr *region;
	int err;

	if (!pool->tally.strict || !mr->npages)
		return 0;

	region = kvzalloc(struct_size(region, unmapped, BITS_TO_LONGS(mr->npages)),
			  GFP_KERNEL_ACCOUNT);
	if (!region)
		return -ENOMEM;

	region->checker = pool->checker;
	region->mr = mr;
	region->site = dca_strict_caller(pool);
	INIT_LIST_HEAD(&region->spans);
	err = mmu_interval_notifier_insert(&region->notifier, current->mm, mr->umem->address,
					   mr->umem->length ?: 1, &notifier_ops);
	if (err)
		kvfree(region);
	else
		mr->strict = region;
	return err;
}

/* Whether the calling process now has another page where the range starts, as after madvise(). */
static bool is_replaced(const struct dca_mr_ref *ref)
{
	struct page *page;
	bool replaced;

	if (in_serving_softirq() || current->mm != ref->mr->umem->owning_mm ||
	    get_user_pages_fast_only(dca_region_address(ref) & PAGE_MASK, 1, 0, &page) != 1)
		return false;

	replaced = page_address(page) != ref->mr->pages[ref->start >> PAGE_SHIFT];
	put_page(page);
	return replaced;
}

static bool is_stale(const struct dca_mr_ref *ref, u32 length)
{
	const unsigned long end = DIV_ROUND_UP_ULL(ref->start + length, PAGE_SIZE);

	return find_next_bit(ref->mr->strict->unmapped, end, ref->start >> PAGE_SHIFT) < end ||
	       is_replaced(ref);
}

void dca_region_check(const struct dca_subject *subject, const struct dca_mr_ref *ref, u32 length)
{
	const struct dca_strict_mr *region = ref->mr->strict;

	if (is_stale(ref, length))
		dca_misuse(region->checker, &(struct dca_note){ "stale-mr", "local", *subject,
								region_subject(region),
								dca_region_address(ref), length });
}

/* The request is the peer's, so the finding is the owner's, at the call that registered. */
void dca_strict_remote_access(struct ib_qp *qp, const struct dca_mr_ref *ref, u32 length)
{
	const struct dca_strict_mr *region = ref->mr->strict;
	struct dca_note note = { "stale-mr", "remote", .other = { DCA_OBJECT_QP, qp->qp_num } };

	if (!length || !is_stale(ref, length))
		return;

	note.subject = region_subject(region);
	note.value = dca_region_address(ref);
	note.limit = length;
	dca_misuse(region->checker, &note);
}

/* A QP in ERR only flushes, and an SRQ with no QP takes no message. */
static bool may_yet_run(const struct dca_tracked *request)
{
	if (request->srq)
		return atomic_read(&request->srq->ibsrq.usecnt);
	return dca_qp_state(request->qp) != IB_QPS_ERR;
}

/*
 * No request can take the key any more, so no span joins the list. Unless the program has
 * @asked for this, ib_uverbs is tidying up, in an order of its own.
 */
void dca_strict_remove_mr(struct dca_mr *mr, bool asked)
{
	struct dca_strict_mr *region = mr->strict;
	struct dca_checker *checker = region->checker;
	struct dca_note note = { "mr-in-use", "deregistered", .other = region_subject(region) };
	struct dca_span *span, *next;

	note.other.site = dca_strict_caller(checker->pool);
	spin_lock_bh(&checker->lock);
	list_for_each_entry_safe(span, next, &region->spans, link) {
		if (may_yet_run(span->request) && !note.value++)
			note.subject = span->request->subject;
		list_del_init(&span->link);
	}
	spin_unlock_bh(&checker->lock);
	if (note.value && asked)
		dca_misuse(checker, &note);

	mmu_interval_notifier_remove(&region->notifier);
	kvfree(region);
}
