/* SPDX-License-Identifier: GPL-2.0 */
/* User contexts and protection domains: who an object belongs to. */
#ifndef DCA_VERBS_CONTEXT_H
#define DCA_VERBS_CONTEXT_H

#include <rdma/uverbs_ioctl.h>

#include "base/observe.h"
#include "core/device.h"
#include "pool/mapping.h"
#include "pool/pool.h"

/*
 * @abandoned counts the objects that ib_uverbs destroyed in the program's stead: at
 * close, or because the device was removed, in which case @disassociated is set.
 */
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

static inline struct dca_context *to_dca_context(struct ib_ucontext *ibcontext)
{
	return container_of(ibcontext, struct dca_context, ibcontext);
}

static inline struct dca_context *dca_caller_context(struct ib_udata *udata)
{
	return rdma_udata_to_drv_context(udata, struct dca_context, ibcontext);
}

static inline struct dca_pd *to_dca_pd(struct ib_pd *ibpd)
{
	return container_of(ibpd, struct dca_pd, ibpd);
}

/* Records why a verb is refused, and returns @err. */
static inline int dca_refuse(struct dca_pool *pool, int err, const char *verb, const char *field,
			     u64 value, u64 limit)
{
	dca_observe_refusal(pool, &(struct dca_refusal){ verb, field, value, limit });
	return err;
}

static inline int dca_check_most(struct dca_pool *pool, const char *verb, const char *field,
				 u64 value, u64 most)
{
	return value > most ? dca_refuse(pool, -EINVAL, verb, field, value, most) : 0;
}

/* For a feature of struct dca_caps. */
#define dca_check_feature(pool, verb, feature) \
	((pool)->caps.feature ? 0 : dca_refuse(pool, -EOPNOTSUPP, verb, #feature, 1, 0))

struct dca_pool *dca_caller_pool(struct dca_device *dev, struct ib_udata *udata);
struct mminfo dca_offer(struct dca_mapping *mapping, struct ib_udata *udata);
int dca_respond(struct ib_udata *udata, const void *response, size_t size);

#endif /* DCA_VERBS_CONTEXT_H */
