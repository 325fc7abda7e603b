// SPDX-License-Identifier: GPL-2.0
#include "base/limits.h"
#include "verbs/access.h"

DEFINE_PER_CPU(unsigned long, dca_accesses);

/* A send's scatter list, the receive's that it lands in, and strict mode's look at one entry. */
static_assert(2 * DCA_MAX_SGE + 1 <= DCA_ACCESS_DEPTH);

/* Spins until every access that is under way has ended. The caller holds no spinlock. */
void dca_accesses_wait(void)
{
	unsigned long *accesses, seen;
	int cpu;

	/* Pairs with the barrier in dca_access_begin(). */
	smp_mb();
	for_each_possible_cpu(cpu) {
		accesses = per_cpu_ptr(&dca_accesses, cpu);
		/* Both acquires pair with the release in dca_access_end(). */
		seen = smp_load_acquire(accesses);
		if (seen & DCA_ACCESS_DEPTH)
			smp_cond_load_acquire(accesses, (VAL ^ seen) & ~DCA_ACCESS_DEPTH);
	}
}
