// SPDX-License-Identifier: GPL-2.0
/* dca/pool and mstats, in hns's layouts. */
#include <linux/seq_file.h>
#include <linux/string_helpers.h>

#include "base/params.h"
#include "core/device.h"
#include "diag/debugfs.h"
#include "pool/pool.h"

static unsigned long kb(unsigned long pages)
{
	return pages << (PAGE_SHIFT - 10);
}

static void put_loading(struct seq_file *m, const struct dca_pool_level *level)
{
	u64 used = level->total - level->free;
	unsigned int hundredths = used ? div64_ul(used * 10000, level->total) : 0;

	seq_printf(m, "%u.%02u\n", hundredths / 100, hundredths % 100);
}

static int pools_show(struct seq_file *m, void *unused)
{
	struct dca_device *dev = m->private;
	struct dca_pool_level level;
	struct dca_pool *pool;
	unsigned long cursor;

	seq_printf(m, "%-10s %-16s %-16s %-16s %s\n", "PID", "Total(kB)", "Free(kB)", "Clean(BLK)",
		   "Loading");

	dca_for_each_pool(pool, dev->account, cursor) {
		level = dca_pool_level(pool);
		dca_debugfs_put_owner(m, pool);
		seq_printf(m, " %-16lu %-16lu %-16lu ", kb(level.total), kb(level.free),
			   level.free / dca_block_pages());
		put_loading(m, &level);
	}
	return 0;
}
DCA_DEFINE_SHOW_FILE(pools);

/* A PID column, of width 10. */
void dca_debugfs_put_owner(struct seq_file *m, const struct dca_pool *pool)
{
	if (dca_pool_is_kernel(pool))
		seq_printf(m, "%-10s", "kernel");
	else
		seq_printf(m, "%-10d", pool->pid);
}

static void put_line(struct seq_file *m, const char *name, unsigned long value, const char *unit)
{
	seq_printf(m, "%-22s %lu%s\n", name, value, unit);
}

static int mstats_show(struct seq_file *m, void *unused)
{
	struct dca_pool *pool = ((struct dca_scope *)m->private)->pool;
	const struct dca_pool_level level = dca_pool_level(pool);
	const unsigned long clean = level.free / dca_block_pages();

	seq_printf(m, "%-22s ", "Loading:");
	put_loading(m, &level);
	put_line(m, "Total:", kb(level.total), " kB");
	put_line(m, "Free:", kb(level.free), " kB");
	put_line(m, "Active:", kb(level.active), " kB");
	put_line(m, "Locked:", kb(level.total - level.free - level.active), " kB");
	put_line(m, "Dirty:", level.total / dca_block_pages() - clean, " Blocks");
	put_line(m, "Clean:", clean, " Blocks");
	put_line(m, "Unit:", dca_param(&dca_unit_size), "");
	put_line(m, "Max:", dca_param(&dca_max_size), "");
	put_line(m, "Min:", dca_param(&dca_min_size), "");

	put_line(m, "Packed:", atomic_long_read(&pool->packed_bytes), "");
	put_line(m, "Overflow:", kb(level.overflow), " kB");
	put_line(m, "Overflows:", level.overflows, "");
	put_line(m, "Peak:", kb(level.peak), " kB");
	put_line(m, "Rings:", atomic_long_read(&pool->ring_bytes) / SZ_1K, " kB");
	put_line(m, "Resident:", kb(level.in_cqs), " kB");
	put_line(m, "Pinned:", atomic_long_read(&pool->pinned_bytes) / SZ_1K, " kB");

	seq_printf(m, "%-22s ", "Command:");
	seq_escape_str(m, pool->comm, ESCAPE_OCTAL | ESCAPE_NAP | ESCAPE_APPEND, "\\");
	seq_putc(m, '\n');
	return 0;
}
DCA_DEFINE_SHOW_FILE(mstats);
