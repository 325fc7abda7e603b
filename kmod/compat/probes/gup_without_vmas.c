// SPDX-License-Identifier: GPL-2.0
#include <linux/mm.h>

static long __maybe_unused probe(struct mm_struct *mm, struct page **pages, int *locked)
{
	return get_user_pages_remote(mm, 0, 1, 0, pages, locked);
}
