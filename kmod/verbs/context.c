// SPDX-License-Identifier: GPL-2.0
#include "base/intercept.h"
#include "base/observe.h"
#include "verbs/context.h"

/* The pool of whoever is calling a verb: with no @udata, the kernel. */
struct dca_pool *dca_caller_pool(struct dca_device *dev, struct ib_udata *udata)
{
	return udata ? dca_caller_context(udata)->pool : dev->kernel_pool;
}

/* Lets the caller's context map @mapping. */
struct mminfo dca_offer(struct dca_mapping *mapping, struct ib_udata *udata)
{
	return dca_mapping_offer(mapping, dca_caller_context(udata));
}

/* Sends the provider our part of a verb's reply, all of which it needs. */
int dca_respond(struct ib_udata *udata, const void *response, size_t size)
{
	if (udata->outlen < size)
		return -EINVAL;
	return copy_to_user(udata->outbuf, response, size) ? -EFAULT : 0;
}

static int dca_alloc_ucontext(struct ib_ucontext *ibcontext, struct ib_udata *udata)
{
	struct dca_context *context = to_dca_context(ibcontext);
	int err;

	context->pool = dca_pool_open(to_dca_dev(ibcontext->device)->account, current);
	if (IS_ERR(context->pool))
		return PTR_ERR(context->pool);

	err = dca_observe_context_open(context);
	if (err)
		dca_pool_put(context->pool);
	return err;
}

static void dca_dealloc_ucontext(struct ib_ucontext *ibcontext)
{
	struct dca_context *context = to_dca_context(ibcontext);

	dca_observe_context_close(context);
	dca_pool_put(context->pool);
}

/*
 * Having this verb is what lets ib_core remove the device under a running
 * program. There is nothing to undo: mappings need neither context nor device.
 */
static void dca_disassociate_ucontext(struct ib_ucontext *ibcontext)
{
	to_dca_context(ibcontext)->disassociated = true;
}

static int dca_mmap(struct ib_ucontext *ibcontext, struct vm_area_struct *vma)
{
	struct dca_context *context = to_dca_context(ibcontext);

	return dca_mapping_mmap(context->pool, context, vma);
}

static int dca_alloc_pd(struct ib_pd *ibpd, struct ib_udata *udata)
{
	struct dca_device *dev = to_dca_dev(ibpd->device);
	struct dca_pd *pd = to_dca_pd(ibpd);

	pd->pool = dca_caller_pool(dev, udata);
	if (dca_intercept_create(pd->pool, DCA_OBJECT_PD))
		return -ENOMEM;

	pd->handle = dca_table_add(dev, DCA_TABLE_PD, pd, 0, GFP_KERNEL);
	if (IS_ERR(pd->handle))
		return PTR_ERR(pd->handle);

	dca_strict_created(pd->pool, DCA_OBJECT_PD, pd->handle->num);
	dca_handle_publish(pd->handle);
	return 0;
}

static int dca_dealloc_pd(struct ib_pd *ibpd, struct ib_udata *udata)
{
	dca_observe_destroy(udata, DCA_OBJECT_PD, to_dca_pd(ibpd)->handle->num);
	dca_table_remove(to_dca_dev(ibpd->device), DCA_TABLE_PD, to_dca_pd(ibpd)->handle);
	return 0;
}

const struct ib_device_ops dca_context_ops = {
	.alloc_ucontext = dca_alloc_ucontext,
	.dealloc_ucontext = dca_dealloc_ucontext,
	.disassociate_ucontext = dca_disassociate_ucontext,
	.mmap = dca_mmap,
	.alloc_pd = dca_alloc_pd,
	.dealloc_pd = dca_dealloc_pd,
	INIT_RDMA_OBJ_SIZE(ib_ucontext, dca_context, ibcontext),
	INIT_RDMA_OBJ_SIZE(ib_pd, dca_pd, ibpd),
};
