/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Accesses to registered memory. One lasts for a packet's copy, with bottom halves off,
 * and others may nest inside it. Whoever takes memory away first puts it out of reach, and
 * then waits for those that are under way.
 *
 * They are counted by CPU, so that threads which share an MR write to no cache line of it.
 * An RCU grace period would do too, but is far too long for ibv_dereg_mr() and munmap().
 */
#ifndef DCA_VERBS_ACCESS_H
#define DCA_VERBS_ACCESS_H

#include <linux/percpu.h>

/* The low bits are how many are open. The rest count how often that has fallen to none. */
#define DCA_ACCESS_DEPTH 0xffUL

DECLARE_PER_CPU(unsigned long, dca_accesses);

static inline void dca_access_begin(void)
{
	__this_cpu_inc(dca_accesses);
	/* Either dca_accesses_wait() sees this access, or this sees what its caller has done. */
	smp_mb();
}

static inline void dca_access_end(void)
{
	unsigned long *accesses = this_cpu_ptr(&dca_accesses);
	unsigned long left = *accesses - 1;

	if (!(left & DCA_ACCESS_DEPTH))
		left += DCA_ACCESS_DEPTH + 1;
	/* Pairs with the acquires in dca_accesses_wait(): the copy is over before this shows. */
	smp_store_release(accesses, left);
}

void dca_accesses_wait(void);

#endif /* DCA_VERBS_ACCESS_H */
