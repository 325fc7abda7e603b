/* SPDX-License-Identifier: GPL-2.0 */
/* User contexts and protection domains: who an object belongs to. */
#ifndef DCA_CONTEXT_H
#define DCA_CONTEXT_H

#include <rdma/uverbs_ioctl.h>

#include "device.h"
#include "inject/kinds.h"
#include "pool/mapping.h"
#include "pool/pool.h"

/* @abandoned counts what ib_uverbs destroys as it closes, or is @disassociated. */
struct dca_context {
	struct ib_ucontext ibcontext;
	struct dca_pool *pool;
	u32 abandoned[DCA_NR_OBJECTS];
	bool disassociated;
};

/* @pool is its context's, which outlives it, or the kernel's. */
struct dca_pd {
	struct ib_pd ibpd;
	struct dca_handle *handle;
	struct dca_pool *pool;
};

extern const struct ib_device_ops dca_context_ops;

static inline struct dca_pd *to_dca_pd(struct ib_pd *ibpd)
{
	return container_of(ibpd, struct dca_pd, ibpd);
}

struct dca_pool *dca_caller_pool(struct dca_device *dev, struct ib_udata *udata);
struct mminfo dca_offer(struct dca_region *region, struct ib_udata *udata);
int dca_respond(struct ib_udata *udata, const void *response, size_t size);

#endif /* DCA_CONTEXT_H */
