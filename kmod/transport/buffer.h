/* SPDX-License-Identifier: GPL-2.0 */
/*
 * One end of a copy: plain kernel memory, or part of a scatter list whose keys
 * have been checked. Checking comes first and whole, so a copy cannot fail half
 * way, and same-device traffic goes from region to region in one step.
 */
#ifndef DCA_TRANSPORT_BUFFER_H
#define DCA_TRANSPORT_BUFFER_H

#include "verbs/mkey.h"

/* The kernel's copy of a scatter list, with an MR reference for each SGE. Keys are in @pd. */
struct dca_sgl {
	struct ib_pd *pd;
	const struct rxe_sge *sge;
	struct dca_mr_ref *ref;
	u32 count;
};

/* With @flat set, that is the memory. Otherwise it starts @skip bytes into @sgl. */
struct dca_buffer {
	void *flat;
	struct dca_sgl sgl;
	u32 skip;
};

static inline struct dca_buffer dca_buffer_flat(void *data)
{
	return (struct dca_buffer){ .flat = data };
}

static inline u64 dca_sgl_length(const struct dca_sgl *sgl)
{
	u64 length = 0;
	u32 i;

	for (i = 0; i < sgl->count; i++)
		length += sgl->sge[i].length;
	return length;
}

int dca_buffer_open(struct dca_buffer *buffer, struct ib_qp *qp, const struct dca_sgl *sgl,
		    u32 offset, u32 len, u32 access, struct dca_failure *failure);
void dca_buffer_advance(struct dca_buffer *at, u32 len);
void dca_buffer_copy(const struct dca_buffer *to, const struct dca_buffer *from, u32 len);

int dca_sgl_write(struct ib_qp *qp, const struct dca_sgl *sgl, u32 offset,
		  const struct dca_buffer *from, u32 len, struct dca_failure *failure);

static inline void dca_buffer_close(struct dca_buffer *buffer)
{
	u32 i;

	for (i = 0; i < buffer->sgl.count; i++)
		if (buffer->sgl.sge[i].length)
			dca_mr_ref_put(&buffer->sgl.ref[i]);
}

#endif /* DCA_TRANSPORT_BUFFER_H */
