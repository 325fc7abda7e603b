// SPDX-License-Identifier: GPL-2.0
/* Seeing that a program leaves its requests' memory alone. */
#include <linux/interval_tree_generic.h>
#include <linux/unaligned.h>

#include "strict/tracked.h"

/* Of one process on one device: about 150,000 requests. */
#define MAX_TRACKED_BYTES SZ_64M

/* Only this much at each end of a request is summed or poisoned. Its SGEs share that. */
#define EXAMINED_END SZ_512K

/*
 * The tail of a long SGE counts only if the device uses it. UCX's receives run on into the
 * header of its next descriptor, which no message is long enough to reach.
 */
#define TAIL 64
#define LONG_SGE 1024

#define POISON 0xdb

#define START(interval) ((interval)->start)
#define LAST(interval) ((interval)->last)
INTERVAL_TREE_DEFINE(struct dca_interval, node, unsigned long, subtree_last, START, LAST, static,
		     tree)

static void enter_tree(struct dca_interval *interval, struct rb_root_cached *root)
{
	interval->root = root;
	tree_insert(interval, root);
}

static void leave_tree(struct dca_interval *interval)
{
	if (interval->root)
		tree_remove(interval, interval->root);
	interval->root = NULL;
}

static struct dca_interval *first_overlap(struct rb_root_cached *root,
					  const struct dca_interval *of)
{
	return tree_iter_first(root, of->start, of->last);
}

/* Each step can be undone, so a change to any one word changes the sum. */
static u64 add_bytes(u64 sum, const u8 *data, u32 len)
{
#define WORD(nth, turn) rol64(get_unaligned((const u64 *)data + (nth)), turn)
	for (; len >= 8 * sizeof(u64); len -= 8 * sizeof(u64), data += 8 * sizeof(u64))
		sum = (rol64(sum, 23) + WORD(0, 0) + WORD(1, 5) + WORD(2, 11) + WORD(3, 19) +
		       WORD(4, 29) + WORD(5, 37) + WORD(6, 47) + WORD(7, 59)) * GOLDEN_RATIO_64;
	for (; len; len--, data++)
		sum = rol64(sum + *data, 23) * GOLDEN_RATIO_64;
	return sum;
}

static void leave_overlaps(struct rb_root_cached *root, unsigned long start, unsigned long last)
{
	struct dca_interval *interval;

	while ((interval = tree_iter_first(root, start, last)))
		leave_tree(interval);
}

static u32 body_length(const struct dca_span *span)
{
	return span->sge.length - (span->sge.length >= LONG_SGE ? TAIL : 0);
}

/* Sums the bytes of @span's body, or of its tail. */
static u64 examine(const struct dca_span *span, const struct dca_mr_ref *ref, bool tail,
		   bool poison)
{
	const u32 length = tail ? span->sge.length : body_length(span);
	const u32 end = EXAMINED_END / span->request->count;
	u32 at = tail ? body_length(span) : 0;
	u64 sum = 0;
	u32 part;

	for (; at < length; at += part) {
		void *data;

		if (at == end)
			at = max(at, length - end);
		part = (at < end ? min(length, end) : length) - at;
		data = dca_mr_at(ref->mr, ref->start + at, &part);
		if (poison)
			memset(data, POISON, part);
		sum = add_bytes(sum, data, part);
	}
	return sum;
}

/* A span that the engine would refuse is not ours to report. */
static bool open_span(const struct dca_span *span, struct dca_mr_ref *ref)
{
	const struct dca_tracked *request = span->request;
	const u32 access = request->role == DCA_ROLE_SOURCE ? 0 : IB_ACCESS_LOCAL_WRITE;
	struct dca_failure ignored;

	if (!span->sge.length ||
	    dca_mkey_access(NULL, request->pd, span->sge, access, ref, &ignored))
		return false;
	if (ref->mr->strict)
		return true;

	dca_mr_ref_put(ref);
	return false;
}

/* Returns NULL, and has the pool say so, if there is no room to track the request. */
struct dca_tracked *dca_tracked_create(struct dca_checker *checker,
				       const struct dca_subject *subject,
				       const struct dca_sgl *sgl, enum dca_role role)
{
	struct dca_tracked *request = NULL;
	const size_t size = struct_size(request, spans, sgl->count);
	u32 i;

	/* Within our own limit, a cgroup that is full of file pages must not stop the checks. */
	if (atomic_long_add_return(size, &checker->bytes) <= MAX_TRACKED_BYTES)
		request = kzalloc(size, GFP_ATOMIC | __GFP_NOWARN | __GFP_ACCOUNT);
	if (!request) {
		atomic_long_sub(size, &checker->bytes);
		WRITE_ONCE(checker->pool->tally.lost_track, true);
		return NULL;
	}

	request->subject = *subject;
	request->pd = sgl->pd;
	request->role = role;
	request->count = sgl->count;
	for (i = 0; i < sgl->count; i++) {
		request->spans[i].request = request;
		request->spans[i].sge = sgl->sge[i];
		INIT_LIST_HEAD(&request->spans[i].link);
	}
	return request;
}

/*
 * What a READ will bring is undefined until it completes, so a program that looks early
 * should find poison. Memory that another request needs, or this one reads, is spared.
 */
static bool may_poison(struct dca_checker *checker, const struct dca_span *span)
{
	const struct dca_tracked *request = span->request;
	const struct rxe_sge *target = &request->target;

	return request->role == DCA_ROLE_SINK && !first_overlap(&checker->awaiting, &span->use) &&
	       !first_overlap(&checker->sources, &span->use) &&
	       !first_overlap(&checker->sinks, &span->use) &&
	       (target->addr > span->use.last || target->addr + target->length <= span->use.start);
}

static void watch_span(struct dca_checker *checker, struct dca_span *span,
		       const struct dca_mr_ref *ref)
{
	const enum dca_role role = span->request->role;
	bool poison;

	span->use.start = dca_region_address(ref);
	span->use.last = span->use.start + span->sge.length - 1;
	span->watch = span->use;

	spin_lock(&checker->lock);
	poison = may_poison(checker, span);
	/* A ping-pong may send from the buffer of the receive that the answer will use. */
	if (role == DCA_ROLE_SOURCE)
		leave_overlaps(&checker->awaiting, span->use.start, span->use.last);
	enter_tree(&span->watch, role == DCA_ROLE_RECEIVE ? &checker->awaiting : &checker->watched);
	if (role != DCA_ROLE_RECEIVE)
		enter_tree(&span->use, role == DCA_ROLE_SINK ? &checker->sinks : &checker->sources);
	list_add_tail(&span->link, &ref->mr->strict->spans);
	spin_unlock(&checker->lock);

	span->sum = examine(span, ref, false, poison);
	span->tail_sum = examine(span, ref, true, poison);
}

void dca_tracked_watch(struct dca_checker *checker, struct dca_tracked *request)
{
	struct dca_mr_ref ref;
	struct dca_span *span;

	for (span = request->spans; span < request->spans + request->count; span++) {
		if (!open_span(span, &ref))
			continue;
		dca_region_check(&request->subject, &ref, span->sge.length);
		watch_span(checker, span, &ref);
		dca_mr_ref_put(&ref);
	}
}

/* The sum differs. That is the program's doing, unless the device has written there, or is now. */
static bool is_programs_doing(struct dca_checker *checker, const struct dca_span *span)
{
	bool blamed;

	/* Pairs with the barrier in dca_strict_write_begin(). */
	smp_mb();
	spin_lock(&checker->lock);
	blamed = span->watch.root && !atomic_read(&checker->writers);
	spin_unlock(&checker->lock);
	return blamed;
}

static bool has_changed(const struct dca_span *span, const struct dca_mr_ref *ref, u64 used)
{
	return examine(span, ref, false, false) != span->sum ||
	       (used > body_length(span) && examine(span, ref, true, false) != span->tail_sum);
}

/* The device is about to use the request's memory: at least the first @used bytes. */
void dca_tracked_verify(struct dca_checker *checker, struct dca_tracked *request, u64 used)
{
	static const char *const details[] = { "source", "sink", "receive" };
	struct dca_mr_ref ref;
	struct dca_span *span;

	for (span = request->spans; span < request->spans + request->count; span++) {
		if (!open_span(span, &ref))
			continue;
		dca_region_check(&request->subject, &ref, span->sge.length);
		if (READ_ONCE(span->watch.root) && has_changed(span, &ref, used) &&
		    is_programs_doing(checker, span))
			dca_misuse(checker, &(struct dca_note){ "buffer-modified",
								details[request->role],
								request->subject,
								.value = span->sge.addr,
								.limit = span->sge.length });
		used -= min_t(u64, used, span->sge.length);
		dca_mr_ref_put(&ref);
	}
}

/* The memory is the program's again. This may be called twice. */
void dca_tracked_unwatch(struct dca_checker *checker, struct dca_tracked *request)
{
	struct dca_span *span;

	spin_lock(&checker->lock);
	for (span = request->spans; span < request->spans + request->count; span++) {
		leave_tree(&span->watch);
		leave_tree(&span->use);
		list_del_init(&span->link);
	}
	spin_unlock(&checker->lock);
}

/* It is on no list. */
void dca_tracked_destroy(struct dca_checker *checker, struct dca_tracked *request)
{
	dca_tracked_unwatch(checker, request);
	atomic_long_sub(struct_size(request, spans, request->count), &checker->bytes);
	kfree(request);
}

/*
 * An unfinished READ or atomic that writes what @request reads, or NULL. Those of its own
 * QP's first @fenced requests are safe. The caller holds the checker's lock.
 */
struct dca_tracked *dca_tracked_find_writer(struct dca_checker *checker,
					    const struct dca_tracked *request, u64 fenced)
{
	const struct dca_span *span;
	struct dca_tracked *writer;
	struct dca_interval *sink;

	lockdep_assert_held(&checker->lock);

	for (span = request->spans; span < request->spans + request->count; span++) {
		sink = span->use.root ? first_overlap(&checker->sinks, &span->use) : NULL;
		for (; sink; sink = tree_iter_next(sink, span->use.start, span->use.last)) {
			writer = container_of(sink, struct dca_span, use)->request;
			if (writer->qp != request->qp || writer->serial >= fenced)
				return writer;
		}
	}
	return NULL;
}

/* The same for a range of the program's addresses, whatever has been fenced. */
struct dca_tracked *dca_tracked_writer_at(struct dca_checker *checker, unsigned long start,
					  unsigned long last)
{
	struct dca_interval *sink = tree_iter_first(&checker->sinks, start, last);

	lockdep_assert_held(&checker->lock);

	return sink ? container_of(sink, struct dca_span, use)->request : NULL;
}

void dca_strict_write_begin(const struct dca_mr_ref *ref)
{
	atomic_inc(&ref->mr->strict->checker->writers);
	/* Whoever sees the data sees the count. Pairs with is_programs_doing(). */
	smp_mb__after_atomic();
}

void dca_strict_write_end(const struct dca_mr_ref *ref, u32 length)
{
	struct dca_checker *checker = ref->mr->strict->checker;
	const unsigned long start = dca_region_address(ref);

	spin_lock(&checker->lock);
	leave_overlaps(&checker->watched, start, start + length - 1);
	leave_overlaps(&checker->awaiting, start, start + length - 1);
	atomic_dec(&checker->writers);
	spin_unlock(&checker->lock);
}
