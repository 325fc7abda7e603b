// SPDX-License-Identifier: GPL-2.0
/*
 * Memory regions. A software device has no DMA device, so ib_core hands it
 * kernel virtual addresses, and rules out configurations with high memory.
 */
#include <linux/sched/signal.h>
#include <rdma/ib_umem.h>

#include "base/intercept.h"
#include "base/observe.h"
#include "base/params.h"
#include "verbs/mkey.h"
#include "verbs/trace.h"

/* No memory that we could flush to persistence. */
#define MR_ACCESS                                                                        \
	(IB_ACCESS_LOCAL_WRITE | IB_ACCESS_REMOTE_READ | IB_ACCESS_REMOTE_WRITE |        \
	 IB_ACCESS_REMOTE_ATOMIC | IB_ACCESS_MW_BIND | IB_ZERO_BASED | IB_ACCESS_HUGETLB | \
	 IB_ACCESS_FLUSH_GLOBAL | IB_ACCESS_OPTIONAL | DCA_ACCESS_ON_DEMAND)

static struct dca_mr *to_dca_mr(struct ib_mr *ibmr)
{
	return container_of(ibmr, struct dca_mr, ibmr);
}

static struct dca_mr *mr_create(struct ib_pd *ibpd, enum dca_mkey_kind kind, size_t max_pages)
{
	struct dca_pool *pool = to_dca_pd(ibpd)->pool;
	const gfp_t gfp = GFP_KERNEL | __GFP_NOWARN | pool->gfp;
	const size_t list_size = max_pages * sizeof(void *);
	struct dca_mr *mr;
	int err;

	if (dca_intercept_create(pool, DCA_OBJECT_MR))
		return ERR_PTR(-ENOMEM);
	/* More would make kvcalloc() warn. */
	if (list_size > INT_MAX)
		return ERR_PTR(-ENOMEM);
	err = dca_usage_charge(pool->account, DCA_RES_PBLMEM, list_size);
	if (err)
		return ERR_PTR(err);

	err = -ENOMEM;
	mr = kzalloc(sizeof(*mr), gfp);
	if (!mr)
		goto err_uncharge;
	mr->max_pages = max_pages;
	mr->pages = kvcalloc(max_pages, sizeof(void *), gfp);
	if (!mr->pages) {
		dca_usage_refuse(pool->account, DCA_RES_PBLMEM);
		goto err_free;
	}

	err = dca_mkey_add(&mr->key, ibpd, kind);
	if (err)
		goto err_free;
	mr->ibmr.lkey = mr->key.grant.value;
	mr->ibmr.rkey = mr->key.grant.value;
	return mr;

err_free:
	kvfree(mr->pages);
	kfree(mr);
err_uncharge:
	dca_usage_sub(pool->account, DCA_RES_PBLMEM, list_size);
	return ERR_PTR(err);
}

static void mr_grant(struct dca_mr *mr, u64 iova, u64 length, u64 start, u32 access)
{
	struct dca_grant *grant = &mr->key.grant;

	grant->mr = mr;
	grant->iova = iova;
	grant->length = length;
	grant->start = start;
	grant->access = access;
	trace_dca_mr(&mr->key, DCA_MKEY_REGISTER);
}

static struct ib_mr *dca_get_dma_mr(struct ib_pd *ibpd, int access)
{
	struct dca_mr *mr = mr_create(ibpd, DCA_MKEY_DMA, 0);

	if (IS_ERR(mr))
		return ERR_CAST(mr);

	mr_grant(mr, 0, U64_MAX, 0, access);
	dca_handle_publish(mr->key.handle);
	return &mr->ibmr;
}

/* The pages that @umem covers. ib_umem_num_pages() would go by the iova's alignment. */
static size_t umem_pages(struct ib_umem *umem)
{
	return DIV_ROUND_UP(ib_umem_offset(umem) + umem->length, PAGE_SIZE);
}

static void explain_pin(struct dca_pool *pool, int err, u64 start, u64 length)
{
	const u64 pinned = atomic64_read(&current->mm->pinned_vm) << PAGE_SHIFT;

	if (err == -EFAULT)
		dca_refuse(pool, err, "reg_mr", "addr", start, length);
	else if (err == -EPERM ||
		 (err == -ENOMEM && pinned + length + PAGE_SIZE > rlimit(RLIMIT_MEMLOCK)))
		dca_refuse(pool, err, "reg_mr", "memlock", pinned + length, rlimit(RLIMIT_MEMLOCK));
	else
		dca_refuse(pool, err, "reg_mr", "range", start, length);
}

static struct ib_umem *umem_pin(struct dca_pd *pd, u64 start, u64 length, int access)
{
	struct ib_umem *umem = ib_umem_get_va(pd->ibpd.device, start, length, access);
	struct dca_account *account = pd->pool->account;

	if (IS_ERR(umem)) {
		dca_usage_refuse(account, DCA_RES_PINMEM);
		explain_pin(pd->pool, PTR_ERR(umem), start, length);
		return umem;
	}
	if (dca_usage_charge(account, DCA_RES_PINMEM, umem_pages(umem) * PAGE_SIZE)) {
		ib_umem_release(umem);
		return ERR_PTR(dca_refuse(pd->pool, -ENOMEM, "reg_mr", "pinned", length,
					  dca_limit(DCA_RES_PINMEM)));
	}
	atomic_long_add(umem_pages(umem) * PAGE_SIZE, &pd->pool->pinned_bytes);
	dca_observe_pool_memory(pd->pool);
	return umem;
}

static void umem_unpin(struct dca_pd *pd, struct ib_umem *umem)
{
	atomic_long_sub(umem_pages(umem) * PAGE_SIZE, &pd->pool->pinned_bytes);
	dca_usage_sub(pd->pool->account, DCA_RES_PINMEM, umem_pages(umem) * PAGE_SIZE);
	ib_umem_release(umem);
}

static void mr_destroy(struct dca_mr *mr, bool asked)
{
	struct dca_pd *pd = mr->key.pd;

	dca_mkey_remove(&mr->key);
	if (mr->strict)
		dca_strict_remove_mr(mr, asked);
	if (mr->umem)
		umem_unpin(pd, mr->umem);
	if (mr->paging)
		dca_paging_put(mr->paging);
	dca_usage_sub(pd->pool->account, DCA_RES_PBLMEM, mr->max_pages * sizeof(void *));
	kvfree(mr->pages);
	kfree(mr);
}

static struct dca_mr *create_user(struct dca_pd *pd, u64 length, size_t max_pages)
{
	struct dca_mr *mr = mr_create(&pd->ibpd, DCA_MKEY_USER, max_pages);

	if (IS_ERR(mr))
		dca_refuse(pd->pool, PTR_ERR(mr), "reg_mr", "max_mr", length,
			   pd->ibpd.device->attrs.max_mr);
	return mr;
}

static struct dca_mr *create_pinned(struct dca_pd *pd, u64 start, u64 length, int access)
{
	struct ib_umem *umem = umem_pin(pd, start, length, access);
	struct sg_page_iter iter;
	struct dca_mr *mr;
	int err;

	if (IS_ERR(umem))
		return ERR_CAST(umem);

	mr = create_user(pd, length, umem_pages(umem));
	if (IS_ERR(mr)) {
		umem_unpin(pd, umem);
		return mr;
	}

	mr->umem = umem;
	for_each_sgtable_page(dca_umem_table(umem), &iter, 0)
		mr->pages[mr->npages++] = page_address(sg_page_iter_page(&iter));

	err = dca_strict_add_mr(pd->pool, mr);
	if (err)
		mr_destroy(mr, false);
	return err ? ERR_PTR(err) : mr;
}

/* An implicit MR is only the one that starts at 0 and has the greatest length. */
static struct dca_mr *create_on_demand(struct dca_pd *pd, u64 start, u64 length)
{
	const int err = dca_check_feature(pd->pool, "reg_mr", on_demand_paging);
	struct dca_paging *paging;
	struct dca_mr *mr;

	if (err)
		return ERR_PTR(err);
	if (length > U64_MAX - start)
		return ERR_PTR(dca_refuse(pd->pool, -EINVAL, "reg_mr", "range", start, length));

	mr = create_user(pd, length, 0);
	if (IS_ERR(mr))
		return mr;

	paging = dca_paging_create(pd->pool, mr->ibmr.lkey, start, length);
	if (IS_ERR(paging)) {
		mr_destroy(mr, false);
		return ERR_CAST(paging);
	}
	mr->paging = paging;
	return mr;
}

static struct ib_mr *dca_reg_user_mr(struct ib_pd *ibpd, u64 start, u64 length, u64 iova,
				     int access, DCA_REG_USER_MR_ARGS(udata))
{
	struct dca_pd *pd = to_dca_pd(ibpd);
	struct dca_pool *pool = pd->pool;
	struct dca_mr *mr;
	int err;

	if (access & ~MR_ACCESS)
		return ERR_PTR(dca_refuse(pool, -EOPNOTSUPP, "reg_mr", "access", access,
					  MR_ACCESS));
	err = dca_check_most(pool, "reg_mr", "length", length, pool->caps.max_mr_size) ?:
	      dca_check_most(pool, "reg_mr", "iova", iova, U64_MAX - length);
	if (err)
		return ERR_PTR(err);

	mr = access & IB_ACCESS_ON_DEMAND ? create_on_demand(pd, start, length) :
					    create_pinned(pd, start, length, access);
	if (IS_ERR(mr))
		return ERR_CAST(mr);

	mr->page_shift = PAGE_SHIFT;
	dca_strict_created(pool, DCA_OBJECT_MR, mr->key.handle->num);
	mr_grant(mr, access & IB_ZERO_BASED ? 0 : iova, length, offset_in_page(start), access);
	dca_handle_publish(mr->key.handle);
	return &mr->ibmr;
}

/* The table behind @sge, held, if its MR allows @access. @addr gets the process's address. */
static struct dca_paging *find_paging(struct ib_pd *ibpd, const struct ib_sge *sge, u32 access,
				      unsigned long *addr)
{
	struct dca_paging *paging = NULL;
	struct dca_failure ignored;
	struct dca_mkey *key;

	key = dca_mkey_get(ibpd, sge->lkey, &ignored);
	if (!key)
		return ERR_PTR(-ENOENT);

	if (key->kind == DCA_MKEY_USER && key->grant.value == sge->lkey)
		paging = key->grant.mr->paging;
	if (!paging) {
		paging = ERR_PTR(-EINVAL);
	} else if (paging->notifier.mm != current->mm || access & ~key->grant.access) {
		paging = ERR_PTR(-EPERM);
	} else if (dca_grant_check(&key->grant, sge->addr, sge->length, 0, &ignored)) {
		paging = ERR_PTR(-EFAULT);
	} else {
		*addr = paging->base + key->grant.start + (sge->addr - key->grant.iova);
		kref_get(&paging->ref);
	}
	dca_mkey_put(key);
	return paging;
}

/* The pages come before it returns. Without the flush flag, it is no error if some do not. */
static int dca_advise_mr(struct ib_pd *ibpd, enum ib_uverbs_advise_mr_advice advice, u32 flags,
			 struct ib_sge *sge, u32 num_sge, struct uverbs_attr_bundle *attrs)
{
	static const u8 fills[] = {
		[IB_UVERBS_ADVISE_MR_ADVICE_PREFETCH] = 0,
		[IB_UVERBS_ADVISE_MR_ADVICE_PREFETCH_WRITE] = DCA_FILL_WRITABLE,
		[IB_UVERBS_ADVISE_MR_ADVICE_PREFETCH_NO_FAULT] = DCA_FILL_IF_RESIDENT,
	};
	struct dca_paging *paging;
	unsigned long addr;
	long done;
	u32 how;

	if (advice >= ARRAY_SIZE(fills))
		return -EOPNOTSUPP;
	how = fills[advice];

	for (; num_sge; num_sge--, sge++) {
		paging = find_paging(ibpd, sge, how & DCA_FILL_WRITABLE ? IB_ACCESS_LOCAL_WRITE : 0,
				     &addr);
		if (IS_ERR(paging))
			return PTR_ERR(paging);

		done = sge->length ? dca_paging_fill(paging, addr, sge->length, how) : 0;
		dca_paging_put(paging);
		if (done != sge->length && flags & IB_UVERBS_ADVISE_MR_FLAG_FLUSH)
			return done < 0 ? done : -EFAULT;
	}
	return 0;
}

static struct ib_mr *dca_alloc_mr(struct ib_pd *ibpd, enum ib_mr_type type, u32 max_pages)
{
	struct dca_mr *mr;

	if (type != IB_MR_TYPE_MEM_REG)
		return ERR_PTR(-EOPNOTSUPP);

	/* SMC-R asks for more than max_fast_reg_page_list_len, and any length works. */
	mr = mr_create(ibpd, DCA_MKEY_FAST_REG, max_pages);
	if (IS_ERR(mr))
		return ERR_CAST(mr);

	dca_handle_publish(mr->key.handle);
	return &mr->ibmr;
}

static int set_page(struct ib_mr *ibmr, u64 addr)
{
	struct dca_mr *mr = to_dca_mr(ibmr);

	if (mr->npages == mr->max_pages)
		return -ENOMEM;

	mr->pages[mr->npages++] = (void *)(uintptr_t)addr;
	return 0;
}

static int dca_map_mr_sg(struct ib_mr *ibmr, struct scatterlist *sg, int nents,
			 unsigned int *sg_offset)
{
	to_dca_mr(ibmr)->npages = 0;
	to_dca_mr(ibmr)->page_shift = ilog2(ibmr->page_size);
	return ib_sg_to_pages(ibmr, sg, nents, sg_offset, set_page);
}

static int fast_register(struct dca_mkey *key, u32 value, u32 access, struct dca_failure *failure)
{
	struct dca_mr *mr = container_of(key, struct dca_mr, key);
	struct dca_grant grant = { .mr = mr, .value = value, .access = access };

	if (key->kind != DCA_MKEY_FAST_REG)
		return dca_blame(failure, DCA_CAUSE_KEY_WRONG_KIND);
	if (!mr->npages)
		return dca_blame(failure, DCA_CAUSE_BAD_LENGTH);

	grant.iova = mr->ibmr.iova;
	grant.length = mr->ibmr.length;
	grant.start = mr->ibmr.iova & (mr->ibmr.page_size - 1);
	return dca_mkey_install(key, &grant, failure);
}

/* Carries out IB_WR_REG_MR, on the pages that ib_map_mr_sg() listed. Bottom halves are off. */
int dca_mr_fast_register(struct ib_qp *qp, u32 value, u32 access, struct dca_failure *failure)
{
	struct dca_mkey *key = dca_mkey_get(qp->pd, value, failure);
	int err;

	if (!key)
		return -EINVAL;

	err = fast_register(key, value, access, failure);
	dca_mkey_put(key);

	if (err)
		failure->key = value;
	return err;
}

static int dca_dereg_mr(struct ib_mr *ibmr, struct ib_udata *udata)
{
	struct dca_mr *mr = to_dca_mr(ibmr);

	if (atomic_cmpxchg(&mr->windows, 0, -1))
		return -EBUSY;

	dca_observe_destroy(udata, DCA_OBJECT_MR, mr->key.handle->num);
	mr_destroy(mr, udata && !dca_udata_is_cleanup(udata));
	return 0;
}

const struct ib_device_ops dca_mr_ops = {
	.get_dma_mr = dca_get_dma_mr,
	.reg_user_mr = dca_reg_user_mr,
	.advise_mr = dca_advise_mr,
	.alloc_mr = dca_alloc_mr,
	.map_mr_sg = dca_map_mr_sg,
	.dereg_mr = dca_dereg_mr,
};
