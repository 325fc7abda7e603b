// SPDX-License-Identifier: GPL-2.0
/* dump, snapshots, snapshot_level and snapshot_coredump. */
#include <linux/debugfs.h>
#include <linux/devcoredump.h>
#include <linux/vmalloc.h>

#include "diag/debugfs.h"
#include "diag/dump.h"
#include "diag/dump_menu.h"

#define SNAPSHOTS_PAGE SZ_64K

static const struct dca_dump_key snapshots_key = {
	.resource = DCA_DUMP_SNAPSHOTS,
	.page_size = SNAPSHOTS_PAGE,
};

/* Each open file has a reply of its own. @unread is what is left of its last page. */
struct reader {
	struct mutex lock; /* guards the rest */
	struct dca_dump *dump;
	const void *unread;
	size_t unread_len;
};

static int begin_reply(struct reader *reader, struct dca_device *dev,
		       const struct dca_dump_key *key)
{
	struct dca_dump *dump = dca_dump_create(&dev->ibdev, key);

	if (IS_ERR(dump))
		return PTR_ERR(dump);

	mutex_lock(&reader->lock);
	swap(reader->dump, dump);
	reader->unread_len = 0;
	mutex_unlock(&reader->lock);

	dca_dump_destroy(dump);
	return 0;
}

static int open_with(struct inode *inode, struct file *file, const struct dca_dump_key *key)
{
	struct reader *reader = kzalloc(sizeof(*reader), GFP_KERNEL);
	int err;

	if (!reader)
		return -ENOMEM;

	mutex_init(&reader->lock);
	err = begin_reply(reader, inode->i_private, key);
	if (err) {
		kfree(reader);
		return err;
	}
	file->private_data = reader;
	return stream_open(inode, file);
}

static ssize_t read_page(struct reader *reader, char __user *buf, size_t count)
{
	const struct dca_page_header *page;
	ssize_t length;

	if (!reader->unread_len) {
		length = dca_dump_next(reader->dump, &page);
		if (length <= 0)
			return length;
		reader->unread = page;
		reader->unread_len = length;
	}

	count = min(count, reader->unread_len);
	if (copy_to_user(buf, reader->unread, count))
		return -EFAULT;
	reader->unread += count;
	reader->unread_len -= count;
	return count;
}

/* One read never goes past the end of a page. */
static ssize_t reply_read(struct file *file, char __user *buf, size_t count, loff_t *pos)
{
	struct reader *reader = file->private_data;
	ssize_t result;

	if (mutex_lock_interruptible(&reader->lock))
		return -ERESTARTSYS;
	result = read_page(reader, buf, count);
	mutex_unlock(&reader->lock);
	return result;
}

static int reply_release(struct inode *inode, struct file *file)
{
	struct reader *reader = file->private_data;

	dca_dump_destroy(reader->dump);
	kfree(reader);
	return 0;
}

/* "TYPE [INDEX1 [INDEX2 [COUNT1 [COUNT2 [PAGE_SIZE]]]]]", where a number may be "all". */
static int parse_key(char *text, struct dca_dump_key *key)
{
	u32 *const numbers[] = {
		&key->index1, &key->index2, &key->count1, &key->count2, &key->page_size,
	};
	const char *word;
	size_t i;

	text = strim(text);
	if (!*text)
		return -EINVAL;
	key->resource = dca_menu_find(strsep(&text, " \t"));

	for (i = 0; text && i < ARRAY_SIZE(numbers); i++) {
		text = skip_spaces(text);
		word = strsep(&text, " \t");
		if (!strcmp(word, "all"))
			*numbers[i] = DCA_DUMP_ALL;
		else if (kstrtou32(word, 0, numbers[i]))
			return -EINVAL;
	}
	return text ? -EINVAL : 0;
}

static ssize_t dump_write(struct file *file, const char __user *buf, size_t count, loff_t *pos)
{
	struct dca_dump_key key = {};
	char text[128] = "";

	if (count >= sizeof(text))
		return -EINVAL;
	if (copy_from_user(text, buf, count))
		return -EFAULT;

	return parse_key(text, &key) ?:
	       begin_reply(file->private_data, file_inode(file)->i_private, &key) ?: count;
}

static int dump_open(struct inode *inode, struct file *file)
{
	return open_with(inode, file, &(struct dca_dump_key){ .resource = DCA_DUMP_MENU });
}

const struct file_operations dca_dump_fops = {
	.owner = THIS_MODULE,
	.open = dump_open,
	.read = reply_read,
	.write = dump_write,
	.release = reply_release,
};

static int snapshots_open(struct inode *inode, struct file *file)
{
	return open_with(inode, file, &snapshots_key);
}

const struct file_operations dca_snapshots_fops = {
	.owner = THIS_MODULE,
	.open = snapshots_open,
	.read = reply_read,
	.release = reply_release,
};

static ssize_t level_read(struct file *file, char __user *buf, size_t count, loff_t *pos)
{
	struct dca_device *dev = file->private_data;
	const char text[] = { '0' + READ_ONCE(dev->journal->level), '\n' };

	return simple_read_from_buffer(buf, count, pos, text, sizeof(text));
}

static ssize_t level_write(struct file *file, const char __user *buf, size_t count, loff_t *pos)
{
	struct dca_device *dev = file->private_data;
	unsigned int level;

	if (kstrtouint_from_user(buf, count, 0, &level) || level > DCA_SNAPSHOT_ALL)
		return -EINVAL;

	WRITE_ONCE(dev->journal->level, level);
	return count;
}

const struct file_operations dca_snapshot_level_fops = {
	.owner = THIS_MODULE,
	.open = simple_open,
	.read = level_read,
	.write = level_write,
};

/* An upper bound: headers at most double a record, and the descriptions fit one page. */
static size_t snapshots_bound(void)
{
	size_t size = SNAPSHOTS_PAGE;
	enum dca_log_id id;

	for (id = 0; id < DCA_NR_SNAPSHOT_LOGS; id++)
		size += 2 * dca_log_size(id);
	return size;
}

static ssize_t copy_snapshots(struct dca_device *dev, void *buf, size_t room)
{
	struct dca_dump *dump = dca_dump_create(&dev->ibdev, &snapshots_key);
	const struct dca_page_header *page;
	size_t used = 0;
	ssize_t length;

	if (IS_ERR(dump))
		return PTR_ERR(dump);

	while ((length = dca_dump_next(dump, &page)) > 0 && length <= room - used) {
		memcpy(buf + used, (const void *)page, length);
		used += length;
	}
	dca_dump_destroy(dump);
	return length > 0 ? -EOVERFLOW : length ?: used;
}

static ssize_t coredump_write(struct file *file, const char __user *buf, size_t count, loff_t *pos)
{
	struct dca_device *dev = file->private_data;
	const size_t room = snapshots_bound();
	ssize_t length;
	void *data;

	if (!IS_ENABLED(CONFIG_DEV_COREDUMP))
		return -EOPNOTSUPP;

	data = vmalloc(room);
	if (!data)
		return -ENOMEM;

	length = copy_snapshots(dev, data, room);
	if (length < 0) {
		vfree(data);
		return length;
	}

	/* This takes over the memory. */
	dev_coredumpv(&dev->ibdev.dev, data, length, GFP_KERNEL);
	return count;
}

const struct file_operations dca_snapshot_coredump_fops = {
	.owner = THIS_MODULE,
	.open = simple_open,
	.read = dca_read_nothing,
	.write = coredump_write,
};
