// SPDX-License-Identifier: GPL-2.0
#include "transport/copies.h"

DEFINE_PER_CPU(void *, dca_spare_copies[DCA_NR_COPY_KINDS]);

void dca_copies_exit(void)
{
	int cpu, kind;

	for_each_possible_cpu(cpu)
		for (kind = 0; kind < DCA_NR_COPY_KINDS; kind++)
			kfree(per_cpu(dca_spare_copies[kind], cpu));
}
