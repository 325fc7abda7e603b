// SPDX-License-Identifier: GPL-2.0
#include <linux/unaligned.h>

#include "base/intercept.h"
#include "transport/buffer.h"

/*
 * Of the entry that @part is up to, the bytes from @skip to @end are needed. What follows
 * them will be too, unless it is a receive's. There we guess at as much again as has come.
 */
static noinline int enter_pages(struct dca_sgl *part, u32 skip, u32 end, u32 access,
				struct dca_failure *failure)
{
	struct dca_mr_ref *ref = &part->ref[part->count];
	const struct dca_grant *region = &ref->mr->key.grant;
	const u64 room = region->length - (ref->start - region->start);
	const u32 rest = min_t(u64, part->sge[part->count].length, room) - end;
	const int err = dca_mr_ref_enter(ref, skip, end - skip, access, failure);

	if (err) {
		failure->wanted = access == IB_ACCESS_LOCAL_WRITE ? min(rest, skip) : rest;
		dca_mr_ref_put(ref);
	}
	return err;
}

/* Adds the next entry to @part. Its bytes from @skip are needed, up to @end or its own. */
static __always_inline int open_entry(struct dca_sgl *part, struct ib_qp *qp, u32 skip, u64 end,
				      u32 access, struct dca_failure *failure)
{
	struct dca_mr_ref *ref = &part->ref[part->count];
	struct rxe_sge sge = part->sge[part->count];
	int err;

	end = min_t(u64, end, sge.length);
	/* Of a buffer to scatter into, only the bytes that are written must be valid. */
	if (access == IB_ACCESS_LOCAL_WRITE)
		sge.length = end;

	err = dca_mkey_access(qp, part->pd, sge, access, ref, failure);
	if (!err && unlikely(ref->mr->paging))
		err = enter_pages(part, skip, end, access, failure);
	part->count += !err;
	return err;
}

static noinline int open_entries(struct dca_buffer *buffer, struct ib_qp *qp, u32 len, u32 access,
				 struct dca_failure *failure)
{
	struct dca_sgl *part = &buffer->sgl;
	u32 length;
	u64 left;

	for (; buffer->skip >= part->sge->length; part->sge++, part->ref++)
		buffer->skip -= part->sge->length;

	for (left = (u64)buffer->skip + len; left; left -= min_t(u64, left, length)) {
		length = part->sge[part->count].length;
		if (!length) {
			part->count++;
		} else if (open_entry(part, qp, part->count ? 0 : buffer->skip, left, access,
				      failure)) {
			dca_buffer_close(buffer);
			return -EINVAL;
		}
	}
	return 0;
}

/**
 * dca_buffer_open() - check, and open an access to, the entries of a list that a range touches
 * @buffer: the result, to be closed before bottom halves come back on
 * @qp: the QP that makes the access
 * @sgl: the list, whose MR references must not be in use
 * @offset: where the range starts
 * @len: its length; the caller has seen that it fits
 * @access: what it is wanted for; 0 is a local read
 * @failure: filled in on error
 *
 * Return: 0, or an error with nothing to close. See stall.h for one that sets @failure->paging.
 */
__always_inline int dca_buffer_open(struct dca_buffer *buffer, struct ib_qp *qp,
				    const struct dca_sgl *sgl, u32 offset, u32 len, u32 access,
				    struct dca_failure *failure)
{
	const u64 end = (u64)offset + len;

	*buffer = (struct dca_buffer){ .sgl = { sgl->pd, sgl->sge, sgl->ref }, .skip = offset };
	if (!len)
		return 0;
	if (likely(end <= sgl->sge->length))
		return open_entry(&buffer->sgl, qp, offset, end, access, failure);
	return open_entries(buffer, qp, len, access, failure);
}

/* Moves @at, which is a copy of a buffer and is not to be closed, on by less than its length. */
void dca_buffer_advance(struct dca_buffer *at, u32 len)
{
	struct dca_sgl *sgl = &at->sgl;

	for (; !at->flat && len >= sgl->sge->length - at->skip; sgl->sge++, sgl->ref++) {
		len -= sgl->sge->length - at->skip;
		at->skip = 0;
		sgl->count--;
	}
	at->skip += len;
}

/* The memory where @at starts. Cuts @len down to what is contiguous. */
static __always_inline void *locate(const struct dca_buffer *at, u32 *len)
{
	const struct dca_sgl *sgl = &at->sgl;

	if (at->flat)
		return at->flat + at->skip;

	*len = min(*len, sgl->sge->length - at->skip);
	return dca_mr_at(sgl->ref->mr, sgl->ref->start + at->skip, len);
}

static __always_inline void copy_word(u8 *to, const u8 *from, unsigned int word)
{
	/* Whoever sees this word also sees all that comes before it. */
	smp_store_release(&((u64 *)to)[word], get_unaligned((const u64 *)from + word));
}

static __always_inline void copy_byte(u8 *to, const u8 *from)
{
	/* The same for a byte. */
	smp_store_release(to, *from);
}

/*
 * Programs poll the last byte of a message, or a flag in each cache line, to see
 * that what comes before it has arrived. memcpy() stores in any order, so this
 * stores in ascending order. It pairs with the polling program's acquire.
 */
static void copy_ascending(u8 *to, const u8 *from, u32 len)
{
	const u32 word = sizeof(u64), line = 8 * word;
	u32 at = 0;

	for (; at < len && !IS_ALIGNED((uintptr_t)to + at, word); at++)
		copy_byte(to + at, from + at);
	for (; len - at >= line; at += line) {
		copy_word(to + at, from + at, 0);
		copy_word(to + at, from + at, 1);
		copy_word(to + at, from + at, 2);
		copy_word(to + at, from + at, 3);
		copy_word(to + at, from + at, 4);
		copy_word(to + at, from + at, 5);
		copy_word(to + at, from + at, 6);
		copy_word(to + at, from + at, 7);
	}
	for (; len - at >= word; at += word)
		copy_word(to + at, from + at, 0);
	for (; at < len; at++)
		copy_byte(to + at, from + at);
}

/* Strict mode must tell the device's writes to a program's memory from the program's own. */
static void announce_write(const struct dca_sgl *sgl, bool done)
{
	u32 i;

	for (i = 0; i < sgl->count; i++) {
		if (!sgl->sge[i].length || !sgl->ref[i].mr->strict)
			continue;
		if (done)
			dca_strict_write_end(&sgl->ref[i], sgl->sge[i].length);
		else
			dca_strict_write_begin(&sgl->ref[i]);
	}
}

/* Copies as much of @len as is contiguous at both ends, and returns how much that is. */
static __always_inline u32 copy_part(const struct dca_buffer *to, const struct dca_buffer *from,
				     u32 len)
{
	void *out = locate(to, &len);
	const void *in = locate(from, &len);

	/* Nobody polls flat memory. A local copy may overlap its own source. */
	if (to->flat || (uintptr_t)out - (uintptr_t)in < len)
		memmove(out, in, len);
	else
		copy_ascending(out, in, len);
	return len;
}

static noinline void copy_rest(const struct dca_buffer *to, const struct dca_buffer *from, u32 done,
			       u32 len)
{
	struct dca_buffer dst = *to, src = *from;

	for (; done < len; done = copy_part(&dst, &src, len)) {
		dca_buffer_advance(&dst, done);
		dca_buffer_advance(&src, done);
		len -= done;
	}
}

__always_inline void dca_buffer_copy(const struct dca_buffer *to, const struct dca_buffer *from,
				     u32 len)
{
	bool strict;
	u32 done;

	if (!len)
		return;

	strict = !to->flat && dca_is_strict(&to_dca_pd(to->sgl.pd)->pool->tally);
	if (strict)
		announce_write(&to->sgl, false);
	done = copy_part(to, from, len);
	if (done < len)
		copy_rest(to, from, done, len);
	if (strict)
		announce_write(&to->sgl, true);
}

/* Scatters data into one of @qp's own requests. */
int dca_sgl_write(struct ib_qp *qp, const struct dca_sgl *sgl, u32 offset,
		  const struct dca_buffer *from, u32 len, struct dca_failure *failure)
{
	struct dca_buffer to;
	int err;

	err = dca_buffer_open(&to, qp, sgl, offset, len, IB_ACCESS_LOCAL_WRITE, failure);
	if (err)
		return err;

	dca_buffer_copy(&to, from, len);
	dca_buffer_close(&to);
	return 0;
}
