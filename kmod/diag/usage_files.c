// SPDX-License-Identifier: GPL-2.0
/* stats, in cxgb4's layout, and stats_reset. */
#include "base/params.h"
#include "diag/debugfs.h"
#include "verbs/mkey.h"

#define LABEL(label, ...) #label,
static const char *const labels[DCA_NR_RESOURCES] = { DCA_RESOURCES(LABEL) };

/* Keys are counted and limited by number, but their row is in bytes. */
static unsigned long row_unit(enum dca_resource res)
{
	return res == DCA_RES_TPTMEM ? sizeof(struct dca_mkey) : 1;
}

static int stats_show(struct seq_file *m, void *unused)
{
	struct dca_device *dev = m->private;
	enum dca_resource res;

	seq_printf(m, "%9s: %10s %10s %10s %10s\n", "Object", "Total", "Current", "Max", "Fail");

	for (res = 0; res < DCA_NR_RESOURCES; res++) {
		struct dca_usage *usage = &dev->account->usage[res];
		const unsigned long unit = row_unit(res);
		long now = atomic_long_read(&usage->now);
		long peak = max(now, atomic_long_read(&usage->peak));

		seq_printf(m, "%9s: %10lu %10lu %10lu %10lu\n", labels[res], dca_limit(res) * unit,
			   now * unit, peak * unit, atomic_long_read(&usage->refused));
	}
	return 0;
}
DCA_DEFINE_SHOW_FILE(stats);

static ssize_t stats_reset_write(struct file *file, const char __user *buf, size_t count,
				 loff_t *pos)
{
	struct dca_device *dev = file->private_data;

	dca_usage_reset(dev->account);
	return count;
}

ssize_t dca_read_nothing(struct file *file, char __user *buf, size_t count, loff_t *pos)
{
	return 0;
}

const struct file_operations dca_stats_reset_fops = {
	.owner = THIS_MODULE,
	.open = simple_open,
	.read = dca_read_nothing,
	.write = stats_reset_write,
};
