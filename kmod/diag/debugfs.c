// SPDX-License-Identifier: GPL-2.0
/*
 * The tree under rdma_dca/. debugfs holds off a file's removal until its
 * readers have left, so a file may use whatever its directory is about.
 *
 * We follow our own devices as an ib_client, which alone hears of a rename.
 */
#include <linux/debugfs.h>
#include <linux/string_helpers.h>

#include "core/device.h"
#include "diag/connections.h"
#include "diag/debugfs.h"
#include "diag/history.h"
#include "diag/notes.h"
#include "pool/pool.h"

/*
 * A pool's directory. It is removed with the last context and not the last mapping:
 * munmap() holds mmap_lock, and removal waits for readers that may fault.
 */
struct dca_process {
	struct list_head link;
	struct dca_scope scope;
	unsigned int contexts;
	struct dentry *dir;
};

static struct dentry *root;

/* Guards each device's directories and its list of processes. No reader takes it. */
static DEFINE_MUTEX(tree_lock);

/* Prints " key=name" with the name escaped, or nothing if it is empty. */
void dca_put_name(struct seq_file *m, const char *key, const char *name)
{
	if (!*name)
		return;
	seq_printf(m, " %s=", key);
	seq_escape_str(m, name, ESCAPE_OCTAL | ESCAPE_NAP | ESCAPE_APPEND, "\\ ");
}

static void show_process(struct dca_process *process)
{
	struct dca_scope *scope = &process->scope;
	char name[12] = "kernel";

	lockdep_assert_held(&tree_lock);

	if (!scope->dev->debugfs.dca)
		return;
	if (!dca_pool_is_kernel(scope->pool))
		snprintf(name, sizeof(name), "%d", scope->pool->pid);

	process->dir = debugfs_create_dir(name, scope->dev->debugfs.dca);
	debugfs_create_file("mstats", 0444, process->dir, scope, &dca_mstats_fops);
	debugfs_create_file("qp", 0444, process->dir, scope, &dca_held_fops);
}

static void show_device(struct dca_device *dev)
{
	struct dentry *dir = debugfs_create_dir(dev_name(&dev->ibdev.dev), root);
	struct dca_process *process;

	lockdep_assert_held(&tree_lock);

	dev->debugfs.root = dir;
	debugfs_create_file("stats", 0444, dir, dev, &dca_stats_fops);
	debugfs_create_file("stats_reset", 0200, dir, dev, &dca_stats_reset_fops);
	debugfs_create_file("qp_states", 0444, dir, dev, &dca_qp_states_fops);
	debugfs_create_file("qp_counters", 0444, dir, dev, &dca_qp_counters_fops);
	debugfs_create_file("dump", 0600, dir, dev, &dca_dump_fops);
	debugfs_create_file("snapshots", 0400, dir, dev, &dca_snapshots_fops);
	debugfs_create_file("snapshot_level", 0644, dir, dev, &dca_snapshot_level_fops);
	debugfs_create_file("snapshot_coredump", 0200, dir, dev, &dca_snapshot_coredump_fops);

	dev->debugfs.dca = debugfs_create_dir("dca", dir);
	debugfs_create_file("pool", 0444, dev->debugfs.dca, dev, &dca_pools_fops);
	debugfs_create_file("qp", 0444, dev->debugfs.dca, dev, &dca_qps_fops);
	list_for_each_entry(process, &dev->processes, link)
		show_process(process);
}

static void hide_device(struct dca_device *dev)
{
	struct dca_process *process;

	lockdep_assert_held(&tree_lock);

	debugfs_remove(dev->debugfs.root);
	dev->debugfs.root = NULL;
	dev->debugfs.dca = NULL;
	list_for_each_entry(process, &dev->processes, link)
		process->dir = NULL;
}

static struct dca_process *find_process(struct dca_device *dev, const struct dca_pool *pool)
{
	struct dca_process *process;

	lockdep_assert_held(&tree_lock);

	list_for_each_entry(process, &dev->processes, link)
		if (process->scope.pool == pool)
			return process;
	return NULL;
}

/* A context has been opened on @pool, which outlives the matching dca_debugfs_leave(). */
int dca_debugfs_enter(struct dca_device *dev, struct dca_pool *pool)
{
	struct dca_process *process;

	mutex_lock(&tree_lock);
	process = find_process(dev, pool);
	if (!process) {
		process = kzalloc(sizeof(*process), GFP_KERNEL);
		if (!process)
			goto out_unlock;
		process->scope = (struct dca_scope){ dev, pool };
		list_add_tail(&process->link, &dev->processes);
		show_process(process);
	}
	process->contexts++;
out_unlock:
	mutex_unlock(&tree_lock);
	return process ? 0 : -ENOMEM;
}

void dca_debugfs_leave(struct dca_device *dev, struct dca_pool *pool)
{
	struct dca_process *process;

	mutex_lock(&tree_lock);
	process = find_process(dev, pool);
	if (!--process->contexts) {
		debugfs_remove(process->dir);
		list_del(&process->link);
		kfree(process);
	}
	mutex_unlock(&tree_lock);
}

/* Recreates the device's directory under its present name, or creates it for a new device. */
static void client_rename(struct ib_device *ibdev, void *data)
{
	struct dca_device *dev = to_dca_dev(ibdev);

	mutex_lock(&tree_lock);
	hide_device(dev);
	strscpy(dev->account->name, dev_name(&ibdev->dev), sizeof(dev->account->name));
	show_device(dev);
	mutex_unlock(&tree_lock);
}

static int client_add(struct ib_device *ibdev)
{
	struct dca_device *dev = dca_device_from(ibdev);
	int err;

	if (!dev)
		return -EOPNOTSUPP;

	err = dca_debugfs_enter(dev, dev->kernel_pool);
	if (!err)
		client_rename(ibdev, NULL);
	return err;
}

static void client_remove(struct ib_device *ibdev, void *data)
{
	struct dca_device *dev = to_dca_dev(ibdev);

	mutex_lock(&tree_lock);
	hide_device(dev);
	mutex_unlock(&tree_lock);
	dca_debugfs_leave(dev, dev->kernel_pool);
}

static struct ib_client client = {
	.name = KBUILD_MODNAME,
	.add = client_add,
	.remove = client_remove,
	.rename = client_rename,
};

int dca_debugfs_init(void)
{
	int err;

	root = debugfs_create_dir(KBUILD_MODNAME, NULL);
	err = ib_register_client(&client);
	if (err)
		debugfs_remove(root);
	return err;
}

void dca_debugfs_exit(void)
{
	ib_unregister_client(&client);
	debugfs_remove(root);
	dca_history_forget_all();
	dca_notes_forget_all();
	dca_connections_forget_all();
}
