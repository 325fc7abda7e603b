// SPDX-License-Identifier: GPL-2.0
/*
 * Uses the exported dump calls as another module would. Loading it dumps every
 * QP of a device in the smallest pages, and begins a second dump. In debugfs:
 *
 *	dump_client/reply	the first dump
 *	dump_client/pages	how many pages that took
 *	dump_client/next	what dca_dump_next() now returns for the second
 */
#include <linux/debugfs.h>
#include <linux/module.h>
#include <linux/sizes.h>
#include <rdma/ib_verbs.h>

#include "diag/dump.h"

static char *device = "dca0";
module_param(device, charp, 0444);

static const struct dca_dump_key key = {
	.resource = DCA_DUMP_FULL_QPC,
	.count1 = DCA_DUMP_ALL,
	.page_size = DCA_DUMP_MIN_PAGE,
};

static u8 bytes[SZ_128K];
static struct debugfs_blob_wrapper reply = { .data = bytes };
static u32 pages;
static struct dca_dump *unfinished;
static int result = -ENODEV;
static struct dentry *dir;

static int read_to_end(struct dca_dump *dump)
{
	const struct dca_page_header *page;
	bool more = true;
	ssize_t length;

	while ((length = dca_dump_next(dump, &page)) > 0) {
		if (!more || length > key.page_size || length != le32_to_cpu(page->length) ||
		    le32_to_cpu(page->sequence) != pages++)
			return -EPROTO;
		if (length > sizeof(bytes) - reply.size)
			return -ENOSPC;

		memcpy(bytes + reply.size, (const void *)page, length);
		reply.size += length;
		more = le16_to_cpu(page->flags) & DCA_PAGE_MORE;
	}
	return length ?: more ? -EPROTO : 0;
}

static int use_device(struct ib_device *ibdev)
{
	struct dca_dump *dump = dca_dump_create(ibdev, &key);
	int err;

	if (IS_ERR(dump))
		return PTR_ERR(dump);

	err = read_to_end(dump);
	dca_dump_destroy(dump);
	if (err)
		return err;

	unfinished = dca_dump_create(ibdev, &key);
	return PTR_ERR_OR_ZERO(unfinished);
}

static int client_add(struct ib_device *ibdev)
{
	if (!strcmp(dev_name(&ibdev->dev), device))
		result = use_device(ibdev);
	return 0;
}

static struct ib_client client = { .name = KBUILD_MODNAME, .add = client_add };

static int next_get(void *data, u64 *value)
{
	const struct dca_page_header *page;

	*value = dca_dump_next(unfinished, &page);
	return 0;
}
DEFINE_DEBUGFS_ATTRIBUTE(next_fops, next_get, NULL, "%lld\n");

static int __init dump_client_init(void)
{
	int err = ib_register_client(&client);

	if (err)
		return err;
	ib_unregister_client(&client);
	if (result)
		return result;

	dir = debugfs_create_dir(KBUILD_MODNAME, NULL);
	debugfs_create_blob("reply", 0400, dir, &reply);
	debugfs_create_u32("pages", 0400, dir, &pages);
	debugfs_create_file_unsafe("next", 0400, dir, NULL, &next_fops);
	return 0;
}

static void __exit dump_client_exit(void)
{
	debugfs_remove(dir);
	dca_dump_destroy(unfinished);
}

module_init(dump_client_init);
module_exit(dump_client_exit);

MODULE_DESCRIPTION("Test of rdma_dca's exported dump calls");
MODULE_LICENSE("GPL");
