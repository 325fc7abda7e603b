// SPDX-License-Identifier: GPL-2.0
#include <linux/mm.h>

static void __maybe_unused probe(struct vm_area_struct *vma)
{
	vma_set_file(vma, NULL);
}
