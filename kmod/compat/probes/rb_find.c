// SPDX-License-Identifier: GPL-2.0
#include <linux/rbtree.h>

static bool __maybe_unused probe(const struct rb_root *tree)
{
	return rb_find(NULL, tree, NULL);
}
