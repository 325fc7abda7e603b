/* SPDX-License-Identifier: GPL-2.0 */
#ifndef DCA_DIAG_DEBUGFS_H
#define DCA_DIAG_DEBUGFS_H

#include <linux/module.h>
#include <linux/seq_file.h>

struct dca_device;
struct dca_pool;

int dca_debugfs_init(void);
void dca_debugfs_exit(void);

int dca_debugfs_enter(struct dca_device *dev, struct dca_pool *pool);
void dca_debugfs_leave(struct dca_device *dev, struct dca_pool *pool);

/* What the files in dca/<pid>/ and dca/kernel/ are about. The others are about a device. */
struct dca_scope {
	struct dca_device *dev;
	struct dca_pool *pool;
};

void dca_debugfs_put_owner(struct seq_file *m, const struct dca_pool *pool);
void dca_put_name(struct seq_file *m, const char *key, const char *name);

/* The read of a file that only takes commands: empty, so that "cp -r" can copy the folder. */
ssize_t dca_read_nothing(struct file *file, char __user *buf, size_t count, loff_t *pos);

extern const struct file_operations dca_pools_fops, dca_mstats_fops;
extern const struct file_operations dca_qps_fops, dca_held_fops, dca_qp_states_fops,
	dca_qp_counters_fops;
extern const struct file_operations dca_stats_fops, dca_stats_reset_fops;
extern const struct file_operations dca_dump_fops, dca_snapshots_fops;
extern const struct file_operations dca_snapshot_level_fops, dca_snapshot_coredump_fops;

/* Like DEFINE_SHOW_ATTRIBUTE(), for a file that debugfs.c creates. */
#define DCA_DEFINE_SHOW_FILE(name)                                              \
	static int name##_open(struct inode *inode, struct file *file)          \
	{                                                                       \
		return single_open(file, name##_show, inode->i_private);        \
	}                                                                       \
	const struct file_operations dca_##name##_fops = {                      \
		.owner = THIS_MODULE,                                           \
		.open = name##_open,                                            \
		.read = seq_read,                                               \
		.llseek = seq_lseek,                                            \
		.release = single_release,                                      \
	}

#endif /* DCA_DIAG_DEBUGFS_H */
