// SPDX-License-Identifier: GPL-2.0
/*
 * Mappings start empty and are filled by faults, with VM_PFNMAP: nobody can pin
 * such a page, so once unmap_mapping_range() returns, user space has lost it.
 *
 * They belong to a file of the pool's rather than to the uverbs device. That
 * gives them an address space that ib_core does not zap when the device goes,
 * and keeps this module loaded while one of them lives.
 */
#include <linux/anon_inodes.h>
#include <linux/file.h>
#include <linux/fs.h>
#include <linux/module.h>

#include "pool/mapping.h"
#include "pool/pool.h"

static int mapping_release(struct inode *shared, struct file *file)
{
	iput(file->private_data);
	return 0;
}

static const struct file_operations mapping_fops = {
	.owner = THIS_MODULE,
	.release = mapping_release,
};

int dca_mapping_open(struct dca_pool *pool)
{
	struct file *file = anon_inode_getfile("[rdma_dca]", &mapping_fops, NULL, O_RDWR);
	struct inode *inode;

	if (IS_ERR(file))
		return PTR_ERR(file);

	/* All anonymous files share one inode, and so one address space. Get our own. */
	inode = alloc_anon_inode(file_inode(file)->i_sb);
	if (IS_ERR(inode)) {
		fput(file);
		return PTR_ERR(inode);
	}
	file->private_data = inode;
	file->f_mapping = inode->i_mapping;
	pool->file = file;
	return 0;
}

void dca_region_init(struct dca_region *region, struct dca_pool *pool,
		     const struct dca_region_ops *ops, size_t bytes)
{
	kref_init(&region->ref);
	kref_get(&pool->ref);
	INIT_LIST_HEAD(&region->offer);
	region->npages = DIV_ROUND_UP(bytes, PAGE_SIZE);
	region->pool = pool;
	region->ops = ops;
}

static void region_release(struct kref *ref)
{
	struct dca_region *region = container_of(ref, struct dca_region, ref);
	struct dca_pool *pool = region->pool;

	region->ops->release(region);
	dca_pool_put(pool);
}

void dca_region_put(struct dca_region *region)
{
	kref_put(&region->ref, region_release);
}

/* Lets @context map the region, once. Returns what the provider needs for that. */
struct mminfo dca_region_offer(struct dca_region *region, const void *context)
{
	struct dca_pool *pool = region->pool;

	spin_lock_irq(&pool->lock);
	region->context = context;
	region->pgoff = pool->next_pgoff;
	pool->next_pgoff += region->npages;
	list_add(&region->offer, &pool->offers);
	spin_unlock_irq(&pool->lock);

	return (struct mminfo){
		.offset = (u64)region->pgoff << PAGE_SHIFT,
		.size = dca_region_size(region),
	};
}

/* The maker of the region is done with it. */
void dca_region_close(struct dca_region *region)
{
	spin_lock_irq(&region->pool->lock);
	list_del_init(&region->offer);
	spin_unlock_irq(&region->pool->lock);
	dca_region_put(region);
}

/* Takes one page from every process that maps it, and from their TLBs. */
void dca_region_unmap(struct dca_region *region, u32 index)
{
	if (region->context)
		unmap_mapping_range(region->pool->file->f_mapping,
				    (loff_t)(region->pgoff + index) << PAGE_SHIFT, PAGE_SIZE, true);
}

/* Called for the copy that fork(), mremap() or a split makes of a VMA. */
static void mapping_vma_open(struct vm_area_struct *vma)
{
	struct dca_region *region = vma->vm_private_data;

	kref_get(&region->ref);
}

static void mapping_vma_close(struct vm_area_struct *vma)
{
	dca_region_put(vma->vm_private_data);
}

static vm_fault_t mapping_vma_fault(struct vm_fault *vmf)
{
	struct dca_region *region = vmf->vma->vm_private_data;
	pgoff_t index = vmf->pgoff - region->pgoff;

	if (index >= region->npages)
		return VM_FAULT_SIGBUS;
	return region->ops->fault(region, vmf, index);
}

static const struct vm_operations_struct mapping_vm_ops = {
	.open = mapping_vma_open,
	.close = mapping_vma_close,
	.fault = mapping_vma_fault,
};

/* The provider maps a region right after making it, so the list is short and ours is first. */
static struct dca_region *claim_offer(struct dca_pool *pool, const void *context,
				      struct vm_area_struct *vma)
{
	struct dca_region *region, *found = NULL;

	spin_lock_irq(&pool->lock);
	list_for_each_entry(region, &pool->offers, offer) {
		if (region->pgoff != vma->vm_pgoff)
			continue;
		if (region->context == context && vma_pages(vma) <= region->npages) {
			list_del_init(&region->offer);
			kref_get(&region->ref);
			found = region;
		}
		break;
	}
	spin_unlock_irq(&pool->lock);
	return found;
}

int dca_mapping_mmap(struct dca_pool *pool, const void *context, struct vm_area_struct *vma)
{
	struct dca_region *region;

	if (!(vma->vm_flags & VM_SHARED))
		return -EINVAL;

	region = claim_offer(pool, context, vma);
	if (!region)
		return -EINVAL;

	vm_flags_set(vma, VM_PFNMAP | VM_IO | VM_DONTEXPAND | VM_DONTDUMP);
	vma_set_file(vma, pool->file);
	vma->vm_private_data = region;
	vma->vm_ops = &mapping_vm_ops;
	return 0;
}
