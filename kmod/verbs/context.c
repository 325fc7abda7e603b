// SPDX-License-Identifier: GPL-2.0
#include "diag/debugfs.h"
#include "inject/history.h"
#include "inject/inject.h"
#include "verbs/context.h"

static struct dca_context *to_dca_context(struct ib_ucontext *ibcontext)
{
	return container_of(ibcontext, struct dca_context, ibcontext);
}

static struct dca_context *caller_context(struct ib_udata *udata)
{
	return rdma_udata_to_drv_context(udata, struct dca_context, ibcontext);
}

/* The pool of whoever is calling a verb: with no @udata, the kernel. */
struct dca_pool *dca_caller_pool(struct dca_device *dev, struct ib_udata *udata)
{
	return udata ? caller_context(udata)->pool : dev->kernel_pool;
}

/* Lets the caller's context map @region. */
struct mminfo dca_offer(struct dca_region *region, struct ib_udata *udata)
{
	return dca_region_offer(region, caller_context(udata));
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
	struct dca_device *dev = to_dca_dev(ibcontext->device);
	struct dca_pool *pool = dca_pool_open(dev->account, current);
	int err;

	if (IS_ERR(pool))
		return PTR_ERR(pool);

	err = dca_debugfs_enter(dev, pool);
	if (err) {
		dca_pool_put(pool);
		return err;
	}
	to_dca_context(ibcontext)->pool = pool;
	return 0;
}

static void dca_dealloc_ucontext(struct ib_ucontext *ibcontext)
{
	struct dca_pool *pool = to_dca_context(ibcontext)->pool;

	dca_history_note_leaks(to_dca_context(ibcontext));
	dca_debugfs_leave(to_dca_dev(ibcontext->device), pool);
	dca_pool_put(pool);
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
	if (dca_inject_refuses(pd->pool, DCA_OBJECT_PD))
		return -ENOMEM;

	pd->handle = dca_table_add(dev, DCA_TABLE_PD, pd, 0, GFP_KERNEL);
	if (IS_ERR(pd->handle))
		return PTR_ERR(pd->handle);

	dca_handle_publish(pd->handle);
	return 0;
}

static int dca_dealloc_pd(struct ib_pd *ibpd, struct ib_udata *udata)
{
	dca_note_destroy(udata, DCA_OBJECT_PD);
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
