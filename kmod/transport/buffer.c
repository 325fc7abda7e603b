// SPDX-License-Identifier: GPL-2.0
#include "transport/buffer.h"

/**
 * dca_buffer_open() - check and hold the MRs of the entries of a list that a range touches
 * @buffer: the result, to be closed before bottom halves come back on
 * @qp: the QP that makes the access
 * @sgl: the list, whose MR references must not be in use
 * @offset: where the range starts
 * @len: its length; the caller has seen that it fits
 * @access: what it is wanted for; 0 is a local read
 * @failure: filled in on error
 *
 * Return: 0, or an error with nothing to close.
 */
int dca_buffer_open(struct dca_buffer *buffer, struct ib_qp *qp, const struct dca_sgl *sgl,
		    u32 offset, u32 len, u32 access, struct dca_failure *failure)
{
	struct dca_sgl *part = &buffer->sgl;
	u64 left;
	int err;

	*buffer = (struct dca_buffer){ .sgl = { sgl->pd, sgl->sge, sgl->ref } };
	if (!len)
		return 0;

	for (; offset >= part->sge->length; part->sge++, part->ref++)
		offset -= part->sge->length;
	buffer->skip = offset;

	for (left = (u64)offset + len; left; part->count++) {
		const struct rxe_sge *sge = &part->sge[part->count];

		if (!sge->length)
			continue;
		err = dca_mkey_access(qp, sgl->pd, sge, access, &part->ref[part->count], failure);
		if (err) {
			dca_buffer_close(buffer);
			return err;
		}
		left -= min_t(u64, left, sge->length);
	}
	return 0;
}

/* The memory at @at, which is a copy of a buffer. Cuts @len down to what is contiguous. */
static __always_inline void *locate(struct dca_buffer *at, u32 *len)
{
	struct dca_sgl *sgl = &at->sgl;

	if (at->flat)
		return at->flat + at->skip;

	for (; at->skip == sgl->sge->length; sgl->sge++, sgl->ref++)
		at->skip = 0;
	*len = min(*len, sgl->sge->length - at->skip);
	return dca_mr_at(sgl->ref->mr, sgl->ref->start + at->skip, len);
}

void dca_buffer_copy(const struct dca_buffer *to, const struct dca_buffer *from, u32 len)
{
	struct dca_buffer dst, src;

	if (!len)
		return;

	for (dst = *to, src = *from; len;) {
		u32 part = len;
		void *out = locate(&dst, &part);
		const void *in = locate(&src, &part);

		memcpy(out, in, part);
		dst.skip += part;
		src.skip += part;
		len -= part;
	}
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
