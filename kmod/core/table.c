// SPDX-License-Identifier: GPL-2.0
#include <linux/slab.h>

#include "core/device.h"

/* QP numbers and the indices of memory keys have 24 bits; the last QPN means multicast. */
#define LAST_NUMBER 0xfffffe

/* Where each table's numbers start, and the rows of the "stats" file that they count in. */
static const struct {
	u32 first;
	enum dca_resource resource;
	bool has_qid;
} kinds[DCA_NR_TABLES] = {
	[DCA_TABLE_PD] = { 1, DCA_RES_PDID },
	[DCA_TABLE_QP] = { 17, DCA_RES_QP, true },
	[DCA_TABLE_CQ] = { 1, DCA_RES_CQ, true },
	[DCA_TABLE_SRQ] = { 1, DCA_RES_SRQS },
	[DCA_TABLE_MKEY] = { 1, DCA_RES_TPTMEM },
	[DCA_TABLE_AH] = { 1, DCA_RES_AH },
};

DEFINE_PER_CPU(struct dca_lookup, dca_lookups[DCA_NR_LOOKUPS]);
atomic_long_t dca_removals __cacheline_aligned_in_smp;

void dca_tables_init(struct dca_device *dev)
{
	struct dca_table *table;

	/* Address handles come and go with interrupts off. */
	for (table = dev->tables; table < dev->tables + DCA_NR_TABLES; table++)
		xa_init_flags(&table->handles, XA_FLAGS_ALLOC | XA_FLAGS_LOCK_IRQ);
}

void dca_tables_destroy(struct dca_device *dev)
{
	struct dca_table *table;

	for (table = dev->tables; table < dev->tables + DCA_NR_TABLES; table++) {
		WARN_ON_ONCE(!xa_empty(&table->handles));
		xa_destroy(&table->handles);
	}
}

static int charge(struct dca_account *account, enum dca_table_id id)
{
	int err = dca_usage_charge(account, kinds[id].resource, 1);

	if (err || !kinds[id].has_qid)
		return err;

	err = dca_usage_charge(account, DCA_RES_QID, 1);
	if (err) {
		dca_usage_sub(account, kinds[id].resource, 1);
		dca_usage_refuse(account, kinds[id].resource);
	}
	return err;
}

static void uncharge(struct dca_account *account, enum dca_table_id id)
{
	dca_usage_sub(account, kinds[id].resource, 1);
	if (kinds[id].has_qid)
		dca_usage_sub(account, DCA_RES_QID, 1);
}

/**
 * dca_table_add() - give an object a number, within the device's limits
 * @dev: the device
 * @id: the table
 * @object: what lookups will find, after dca_handle_publish()
 * @fixed_num: the number that it must have, or 0 for the next free one
 * @gfp: how to allocate
 *
 * Return: the handle, or an error pointer.
 */
struct dca_handle *dca_table_add(struct dca_device *dev, enum dca_table_id id, void *object,
				 u32 fixed_num, gfp_t gfp)
{
	struct dca_table *table = &dev->tables[id];
	struct dca_handle *handle;
	unsigned long flags;
	int err;

	err = charge(dev->account, id);
	if (err)
		return ERR_PTR(err);

	err = -ENOMEM;
	handle = kzalloc(sizeof(*handle), gfp);
	if (!handle)
		goto err_uncharge;
	handle->object = object;
	handle->num = fixed_num;

	xa_lock_irqsave(&table->handles, flags);
	if (fixed_num)
		err = __xa_insert(&table->handles, fixed_num, handle, gfp);
	else
		err = __xa_alloc_cyclic(&table->handles, &handle->num, handle,
					XA_LIMIT(kinds[id].first, LAST_NUMBER), &table->next, gfp);
	table->wrapped |= err > 0;
	xa_unlock_irqrestore(&table->handles, flags);
	if (err >= 0)
		return handle;

	kfree(handle);
err_uncharge:
	uncharge(dev->account, id);
	dca_usage_refuse(dev->account, kinds[id].resource);
	return ERR_PTR(err);
}

/* Lets lookups find the object, which must be fully set up. */
void dca_handle_publish(struct dca_handle *handle)
{
	/* Pairs with smp_acquire__after_ctrl_dep() in dca_handle_get() and dca_table_look_up(). */
	smp_wmb();
	refcount_set(&handle->ref, 1);
}

/*
 * Removes the number, and waits for every reference to go. It cannot sleep for a table
 * whose objects are only ever peeked at.
 */
void dca_table_remove(struct dca_device *dev, enum dca_table_id id, struct dca_handle *handle)
{
	struct xarray *handles = &dev->tables[id].handles;
	unsigned long flags;

	xa_lock_irqsave(handles, flags);
	__xa_erase(handles, handle->num);
	xa_unlock_irqrestore(handles, flags);
	/* Pairs with the acquire in dca_table_look_up(). */
	atomic_long_inc_return(&dca_removals);

	if (refcount_read(&handle->ref) && !refcount_dec_and_test(&handle->ref)) {
		wait_var_event(handle, !refcount_read(&handle->ref));
		/* Pairs with the release in the last dca_handle_put(). */
		smp_acquire__after_ctrl_dep();
	}

	kfree_rcu(handle, rcu);
	uncharge(dev->account, id);
}

/* Whether @num names an object, or ever has. */
bool dca_table_has_issued(struct dca_device *dev, enum dca_table_id id, u32 num)
{
	struct dca_table *table = &dev->tables[id];

	return num >= kinds[id].first && (num < READ_ONCE(table->next) || table->wrapped);
}

/* The slow half of dca_table_find(), which remembers what it finds in @lookup. */
struct dca_handle *dca_table_look_up(struct dca_table *table, u32 num, struct dca_lookup *lookup)
{
	/* If this counts a number's removal, the table has lost that number. */
	const long removals = atomic_long_read_acquire(&dca_removals);
	struct dca_handle *handle = xa_load(&table->handles, num);

	if (!handle || !refcount_read(&handle->ref))
		return NULL;

	smp_acquire__after_ctrl_dep();
	*lookup = (struct dca_lookup){ table, handle, removals, num };
	return handle;
}

/* The object with this number, held, or NULL. */
void *dca_table_get(struct dca_device *dev, enum dca_table_id id, u32 num)
{
	struct dca_handle *handle;
	void *object;

	rcu_read_lock();
	handle = xa_load(&dev->tables[id].handles, num);
	object = dca_handle_get(handle) ? handle->object : NULL;
	rcu_read_unlock();
	return object;
}

/* The first object at or past *@num, held, with its number in @num; or NULL. */
void *dca_table_get_next(struct dca_device *dev, enum dca_table_id id, unsigned long *num)
{
	struct dca_handle *handle;
	void *object = NULL;

	rcu_read_lock();
	xa_for_each_start(&dev->tables[id].handles, *num, handle, *num) {
		if (dca_handle_get(handle)) {
			object = handle->object;
			break;
		}
	}
	rcu_read_unlock();
	return object;
}

/* Takes no reference, so it is only for objects freed through RCU, under its read lock. */
void *dca_table_peek(struct dca_device *dev, enum dca_table_id id, u32 num)
{
	struct dca_handle *handle = xa_load(&dev->tables[id].handles, num);

	return handle ? handle->object : NULL;
}
