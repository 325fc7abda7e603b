/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Memory for the copy of the WQE that a QP is working on. A local request is over within
 * its turn, and allocating would be a tenth of its cost. So each CPU keeps the last small
 * copy of each kind that it has finished with. Bottom halves are off.
 */
#ifndef DCA_TRANSPORT_COPIES_H
#define DCA_TRANSPORT_COPIES_H

#include <linux/percpu.h>
#include <linux/slab.h>

/* Enough for a send WQE with one SGE, or a receive with four. */
#define DCA_SMALL_COPY 256

enum dca_copy_kind { DCA_COPY_SEND, DCA_COPY_RECV, DCA_NR_COPY_KINDS };

DECLARE_PER_CPU(void *, dca_spare_copies[DCA_NR_COPY_KINDS]);

/* No cgroup is charged, so that a QP can move in a full one. */
static inline void *dca_copy_alloc(enum dca_copy_kind kind, size_t size)
{
	void *copy = size <= DCA_SMALL_COPY ? __this_cpu_read(dca_spare_copies[kind]) : NULL;

	if (!copy)
		return kmalloc(max_t(size_t, size, DCA_SMALL_COPY), GFP_ATOMIC | __GFP_NOWARN);

	__this_cpu_write(dca_spare_copies[kind], NULL);
	return copy;
}

/* For a copy from dca_copy_alloc(), which kfree() can free as well. KASAN sees only that. */
static inline void dca_copy_free(enum dca_copy_kind kind, void *copy)
{
	if (IS_ENABLED(CONFIG_KASAN) || __this_cpu_read(dca_spare_copies[kind]))
		kfree(copy);
	else
		__this_cpu_write(dca_spare_copies[kind], copy);
}

void dca_copies_exit(void);

#endif /* DCA_TRANSPORT_COPIES_H */
