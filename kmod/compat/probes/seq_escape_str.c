// SPDX-License-Identifier: GPL-2.0
#include <linux/seq_file.h>

static void __maybe_unused probe(struct seq_file *m)
{
	seq_escape_str(m, "", ESCAPE_NAP | ESCAPE_APPEND, "");
}
