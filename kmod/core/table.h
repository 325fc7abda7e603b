/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Objects by number, for packets and for the diagnostics.
 *
 * ib_core frees most objects the moment that our destroy verb returns, so a
 * reader under RCU cannot touch one. It finds a handle instead, which does
 * outlast a grace period, and takes a reference on that; destroying waits until
 * the references are gone. They are held only for short work that cannot block
 * on the program.
 */
#ifndef DCA_CORE_TABLE_H
#define DCA_CORE_TABLE_H

#include <linux/percpu.h>
#include <linux/refcount.h>
#include <linux/wait_bit.h>
#include <linux/xarray.h>

struct dca_device;

enum dca_table_id {
	DCA_TABLE_PD,
	DCA_TABLE_QP,
	DCA_TABLE_CQ,
	DCA_TABLE_SRQ,
	DCA_TABLE_MKEY,
	DCA_TABLE_AH,
	DCA_NR_TABLES
};

/* Numbers are allocated cyclically, so that a stale one is slow to name a new object. */
struct dca_table {
	struct xarray handles;
	u32 next;
	bool wrapped;
};

struct dca_handle {
	refcount_t ref;
	u32 num;
	void *object;
	struct rcu_head rcu;
};

void dca_tables_init(struct dca_device *dev);
void dca_tables_destroy(struct dca_device *dev);

struct dca_handle *dca_table_add(struct dca_device *dev, enum dca_table_id id, void *object,
				 u32 fixed_num, gfp_t gfp);
void dca_table_remove(struct dca_device *dev, enum dca_table_id id, struct dca_handle *handle);
bool dca_table_has_issued(struct dca_device *dev, enum dca_table_id id, u32 num);

void *dca_table_get(struct dca_device *dev, enum dca_table_id id, u32 num);
void *dca_table_get_next(struct dca_device *dev, enum dca_table_id id, unsigned long *num);
void *dca_table_peek(struct dca_device *dev, enum dca_table_id id, u32 num);

void dca_handle_publish(struct dca_handle *handle);

static inline bool dca_handle_get(struct dca_handle *handle)
{
	if (!handle || !refcount_inc_not_zero(&handle->ref))
		return false;

	smp_acquire__after_ctrl_dep();
	return true;
}

static inline void dca_handle_put(struct dca_handle *handle)
{
	if (!refcount_dec_and_test(&handle->ref))
		return;

	/* Pairs with the barrier in wait_var_event(). Waking uses only the address. */
	smp_mb__after_atomic();
	wake_up_var(handle);
}

/* What a CPU has looked up lately. It holds for as long as no number is removed anywhere. */
struct dca_lookup {
	const struct dca_table *table;
	struct dca_handle *handle;
	long removals;
	u32 num;
};

#define DCA_NR_LOOKUPS 16

DECLARE_PER_CPU(struct dca_lookup, dca_lookups[DCA_NR_LOOKUPS]);
extern atomic_long_t dca_removals;

struct dca_handle *dca_table_look_up(struct dca_table *table, u32 num, struct dca_lookup *lookup);

/* The handle of a published object, not held, or NULL. RCU is held, and bottom halves are off. */
static __always_inline struct dca_handle *dca_table_find(struct dca_table *tables,
							 enum dca_table_id id, u32 num)
{
	struct dca_lookup *lookup = this_cpu_ptr(&dca_lookups[(num + 2 * id) % DCA_NR_LOOKUPS]);

	if (likely(lookup->num == num && lookup->table == &tables[id] &&
		   lookup->removals == atomic_long_read(&dca_removals)))
		return lookup->handle;
	return dca_table_look_up(&tables[id], num, lookup);
}

#endif /* DCA_CORE_TABLE_H */
