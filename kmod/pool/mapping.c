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

static int pool_file_release(struct inode *shared, struct file *file)
{
	iput(file->private_data);
	return 0;
}

static const struct file_operations pool_file_fops = {
	.owner = THIS_MODULE,
	.release = pool_file_release,
};

int dca_pool_file_open(struct dca_pool *pool)
{
	struct file *file = anon_inode_getfile("[rdma_dca]", &pool_file_fops, NULL, O_RDWR);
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

void dca_mapping_init(struct dca_mapping *mapping, struct dca_pool *pool,
		      const struct dca_mapping_ops *ops, size_t bytes)
{
	kref_init(&mapping->ref);
	kref_get(&pool->ref);
	RB_CLEAR_NODE(&mapping->offer);
	mapping->npages = DIV_ROUND_UP(bytes, PAGE_SIZE);
	mapping->pool = pool;
	mapping->ops = ops;
}

static void mapping_release(struct kref *ref)
{
	struct dca_mapping *mapping = container_of(ref, struct dca_mapping, ref);
	struct dca_pool *pool = mapping->pool;

	mapping->ops->release(mapping);
	dca_pool_put(pool);
}

void dca_mapping_put(struct dca_mapping *mapping)
{
	kref_put(&mapping->ref, mapping_release);
}

static int compare_offer(const void *key, const struct rb_node *node)
{
	const pgoff_t wanted = *(const pgoff_t *)key;
	const pgoff_t pgoff = rb_entry(node, struct dca_mapping, offer)->pgoff;

	return wanted < pgoff ? -1 : wanted > pgoff;
}

static bool offer_is_before(struct rb_node *node, const struct rb_node *other)
{
	return compare_offer(&rb_entry(node, struct dca_mapping, offer)->pgoff, other) < 0;
}

static void withdraw_offer(struct dca_mapping *mapping)
{
	lockdep_assert_held(&mapping->pool->lock);

	if (!RB_EMPTY_NODE(&mapping->offer))
		rb_erase(&mapping->offer, &mapping->pool->offers);
	RB_CLEAR_NODE(&mapping->offer);
}

/* Lets @context mmap() @mapping, once. Returns the offset and size for the provider. */
struct mminfo dca_mapping_offer(struct dca_mapping *mapping, const void *context)
{
	struct dca_pool *pool = mapping->pool;

	spin_lock_irq(&pool->lock);
	mapping->context = context;
	mapping->pgoff = pool->next_pgoff;
	pool->next_pgoff += mapping->npages;
	rb_add(&mapping->offer, &pool->offers, offer_is_before);
	spin_unlock_irq(&pool->lock);

	return (struct mminfo){
		.offset = (u64)mapping->pgoff << PAGE_SHIFT,
		.size = dca_mapping_size(mapping),
	};
}

/* Called by the object that made @mapping, when it has no more use for it. */
void dca_mapping_close(struct dca_mapping *mapping)
{
	spin_lock_irq(&mapping->pool->lock);
	withdraw_offer(mapping);
	spin_unlock_irq(&mapping->pool->lock);
	dca_mapping_put(mapping);
}

/* Takes one page from every process that maps it, and from their TLBs. */
void dca_mapping_unmap(struct dca_mapping *mapping, u32 index)
{
	if (mapping->context)
		unmap_mapping_range(mapping->pool->file->f_mapping,
				    (loff_t)(mapping->pgoff + index) << PAGE_SHIFT, PAGE_SIZE,
				    true);
}

/* Called for the copy that fork(), mremap() or a split makes of a VMA. */
static void mapping_vma_open(struct vm_area_struct *vma)
{
	struct dca_mapping *mapping = vma->vm_private_data;

	kref_get(&mapping->ref);
}

static void mapping_vma_close(struct vm_area_struct *vma)
{
	dca_mapping_put(vma->vm_private_data);
}

static vm_fault_t mapping_vma_fault(struct vm_fault *vmf)
{
	struct dca_mapping *mapping = vmf->vma->vm_private_data;
	pgoff_t index = vmf->pgoff - mapping->pgoff;

	if (index >= mapping->npages)
		return VM_FAULT_SIGBUS;
	return mapping->ops->fault(mapping, vmf, index);
}

static const struct vm_operations_struct mapping_vm_ops = {
	.open = mapping_vma_open,
	.close = mapping_vma_close,
	.fault = mapping_vma_fault,
};

/* The mapping that @context may put in @vma, held; or NULL. */
static struct dca_mapping *claim_offer(struct dca_pool *pool, const void *context,
				       struct vm_area_struct *vma)
{
	struct dca_mapping *mapping;

	spin_lock_irq(&pool->lock);
	mapping = rb_entry_safe(rb_find(&vma->vm_pgoff, &pool->offers, compare_offer),
				struct dca_mapping, offer);
	if (mapping && mapping->context == context && vma_pages(vma) <= mapping->npages) {
		withdraw_offer(mapping);
		kref_get(&mapping->ref);
	} else {
		mapping = NULL;
	}
	spin_unlock_irq(&pool->lock);
	return mapping;
}

int dca_mapping_mmap(struct dca_pool *pool, const void *context, struct vm_area_struct *vma)
{
	struct dca_mapping *mapping;

	if (!(vma->vm_flags & VM_SHARED))
		return -EINVAL;

	mapping = claim_offer(pool, context, vma);
	if (!mapping)
		return -EINVAL;

	vm_flags_set(vma, VM_PFNMAP | VM_IO | VM_DONTEXPAND | VM_DONTDUMP);
	vma_set_file(vma, pool->file);
	vma->vm_private_data = mapping;
	vma->vm_ops = &mapping_vm_ops;
	return 0;
}
