// SPDX-License-Identifier: GPL-2.0
/*
 * A dump goes in steps. Each stages a few segments, and holds at most one object
 * while it does; pages are filled from the stage. Between steps a dump keeps only
 * numbers, so it takes linear time and holds up nothing, however slow its reader.
 */
#include <linux/crc32.h>
#include <linux/nospec.h>
#include <linux/utsname.h>

#include "diag/dump.h"
#include "diag/dump_menu.h"

/**
 * struct dca_dump - a reply under way
 * @dev: its memory is held, but it may have been unregistered
 * @key: what was asked for
 * @item: that resource
 * @step: stages what comes next; NULL once that is nothing
 * @undescribed: a bit for each resource whose description is still to come
 * @words_sent: a bit for each set of words that the reply already has
 * @object: the number of the current object, or where to look for the next
 * @objects_left: how many more are wanted
 * @log: the current log
 * @entry: the next slot of the object's ring, or position in the log
 * @entry_end: where those stop
 * @sequence: the next page's number
 * @page_size: the size of @page
 * @page: what dca_dump_next() last gave
 * @paged: how much of @stage has gone into pages
 * @stage: segments that have not yet gone into a page
 */
struct dca_dump {
	struct dca_device *dev;
	struct dca_dump_key key;
	const struct dca_menu_item *item;
	void (*step)(struct dca_dump *dump);

	unsigned long undescribed;
	unsigned long words_sent;
	unsigned long object;
	u32 objects_left;
	enum dca_log_id log;
	u64 entry;
	u64 entry_end;

	u32 sequence;
	u32 page_size;
	struct dca_page_header *page;
	u32 paged;
	struct dca_stage stage;
};

static void terminate(struct dca_dump *dump)
{
	dca_stage_add(&dump->stage, DCA_SEG_TERMINATE, 0);
	dump->step = NULL;
}

static __printf(3, 4) void fail(struct dca_dump *dump, enum dca_dump_error code,
				const char *format, ...)
{
	struct dca_error_body *body = dca_stage_add(&dump->stage, DCA_SEG_ERROR, sizeof(*body));
	va_list args;

	body->code = cpu_to_le32(code);
	va_start(args, format);
	vsnprintf(body->text, sizeof(body->text), format, args);
	va_end(args);
	dump->step = terminate;
}

static void put_object(enum dca_table_id table, void *object)
{
	if (table == DCA_TABLE_QP)
		dca_qp_put(object);
	else if (table == DCA_TABLE_CQ)
		dca_handle_put(((struct dca_cq *)object)->handle);
	else if (table == DCA_TABLE_SRQ)
		dca_handle_put(((struct dca_srq *)object)->handle);
	else
		dca_mkey_put(object);
}

static void next_object(struct dca_dump *dump);

static void leave_object(struct dca_dump *dump)
{
	dump->object++;
	dump->step = --dump->objects_left ? next_object : terminate;
}

static void next_entry(struct dca_dump *dump)
{
	const struct dca_menu_item *item = dump->item;
	void *object = NULL;

	if (dump->entry < dump->entry_end)
		object = dca_table_get(dump->dev, item->table, dump->object);
	if (!object) {
		leave_object(dump);
		return;
	}

	/* What was pending when we began may have been consumed since. */
	if (!item->entries->stage(&dump->stage, object, dump->entry++) && !dump->key.count2)
		dump->stage.used = 0;
	put_object(item->table, object);
}

static void enter_ring(struct dca_dump *dump, struct dca_ring_view view)
{
	const struct dca_dump_key *key = &dump->key;

	dump->step = next_entry;
	if (!key->count2) {
		dump->entry = view.consumer;
		dump->entry_end = dump->entry + view.pending;
	} else if (key->index2 < view.slots || key->count1) {
		dump->entry = key->index2;
		dump->entry_end = min_t(u64, dump->entry + key->count2, view.slots);
	} else {
		fail(dump, DCA_DUMP_NO_SUCH_ENTRY, "no slot %u in a ring of %u", key->index2,
		     view.slots);
	}
}

static void next_object(struct dca_dump *dump)
{
	const struct dca_menu_item *item = dump->item;
	const struct dca_dump_key *key = &dump->key;
	void *object = key->count1 ? dca_table_get_next(dump->dev, item->table, &dump->object) :
				     dca_table_get(dump->dev, item->table, dump->object);

	if (!object) {
		if (key->count1)
			terminate(dump);
		else if (item->table == DCA_TABLE_MKEY)
			fail(dump, DCA_DUMP_NO_SUCH_OBJECT, "no such key: %#x", key->index1);
		else
			fail(dump, DCA_DUMP_NO_SUCH_OBJECT, "no such %s: %u", item->index1,
			     key->index1);
		return;
	}

	if (item->entries) {
		enter_ring(dump, item->entries->view(object));
	} else {
		item->context(&dump->stage, object);
		leave_object(dump);
	}
	put_object(item->table, object);
}

/* What is logged from now on is left out, or a busy device's dump would never end. */
static void enter_log(struct dca_dump *dump, enum dca_log_id log)
{
	dump->log = log;
	dump->entry = 0;
	dump->entry_end = dca_log_total(dump->dev, log);
}

static void next_logged(struct dca_dump *dump)
{
	if (dca_log_stage(&dump->stage, dump->dev, dump->log, &dump->entry, dump->entry_end))
		return;

	if (dump->log + 1 < dump->item->first_log + dump->item->logs)
		enter_log(dump, dump->log + 1);
	else
		terminate(dump);
}

static void begin_records(struct dca_dump *dump)
{
	const struct dca_menu_item *item = dump->item;
	const struct dca_dump_key *key = &dump->key;

	if (item->index1) {
		dump->object = item->table == DCA_TABLE_MKEY ? dca_mkey_index(key->index1) :
							      key->index1;
		dump->objects_left = key->count1 ?: 1;
		dump->step = next_object;
	} else if (item->logs) {
		enter_log(dump, item->first_log);
		dump->step = next_logged;
	} else {
		if (item->context)
			item->context(&dump->stage, dump->dev);
		terminate(dump);
	}
}

static void describe(struct dca_dump *dump)
{
	const unsigned int resource = __ffs(dump->undescribed);

	dca_menu_describe(&dump->stage, resource, &dump->words_sent);
	__clear_bit(resource, &dump->undescribed);
	if (!dump->undescribed)
		dump->step = begin_records;
}

static void check_key(struct dca_dump *dump)
{
	const struct dca_dump_key *key = &dump->key;
	const struct dca_menu_item *item;

	if (key->resource >= DCA_NR_DUMP_RESOURCES) {
		fail(dump, DCA_DUMP_NO_SUCH_TYPE, "no such segment type");
		return;
	}

	item = &dca_menu[array_index_nospec(key->resource, DCA_NR_DUMP_RESOURCES)];
	dump->item = item;
	dump->undescribed = BIT(key->resource) | item->describes;
	dump->step = describe;

	if (key->page_size && key->page_size != dump->page_size)
		fail(dump, DCA_DUMP_BAD_KEY, "a page is from %u to %u bytes", DCA_DUMP_MIN_PAGE,
		     DCA_DUMP_MAX_PAGE);
	else if (!item->index1 && (key->index1 || key->count1))
		fail(dump, DCA_DUMP_BAD_KEY, "%s takes no index", item->name);
	else if (!item->entries && (key->index2 || key->count2))
		fail(dump, DCA_DUMP_BAD_KEY, "%s has no slots", item->name);
	else if (key->index2 && !key->count2)
		fail(dump, DCA_DUMP_BAD_KEY, "a first slot needs a count of slots");
}

static void introduce(struct dca_dump *dump)
{
	const struct dca_dump_key *key = &dump->key;
	struct dca_command_body *command;
	struct dca_info_body *info;

	info = dca_stage_add(&dump->stage, DCA_SEG_INFO, sizeof(*info));
	info->time_ns = cpu_to_le64(ktime_get_real_ns());
	strscpy(info->device, dump->dev->account->name, sizeof(info->device));
	strscpy(info->kernel, init_utsname()->release, sizeof(info->kernel));

	command = dca_stage_add(&dump->stage, DCA_SEG_COMMAND, sizeof(*command));
	*command = (struct dca_command_body){
		cpu_to_le32(key->resource), cpu_to_le32(key->index1), cpu_to_le32(key->index2),
		cpu_to_le32(key->count1), cpu_to_le32(key->count2), cpu_to_le32(dump->page_size),
	};
	check_key(dump);
}

/**
 * dca_dump_create() - begin a dump
 * @ibdev: a dca device, which may be removed before the dump is destroyed
 * @key: what to dump; a bad one gives a reply with an error segment
 *
 * Return: the dump; -EOPNOTSUPP for another driver's device; or -ENOMEM.
 */
struct dca_dump *dca_dump_create(struct ib_device *ibdev, const struct dca_dump_key *key)
{
	struct dca_device *dev = dca_device_from(ibdev);
	struct dca_dump *dump;

	if (!dev)
		return ERR_PTR(-EOPNOTSUPP);

	dump = kvzalloc(sizeof(*dump), GFP_KERNEL);
	if (!dump)
		return ERR_PTR(-ENOMEM);

	dump->page_size = key->page_size;
	if (dump->page_size < DCA_DUMP_MIN_PAGE || dump->page_size > DCA_DUMP_MAX_PAGE)
		dump->page_size = DCA_DUMP_DEFAULT_PAGE;
	dump->page = kvmalloc(dump->page_size, GFP_KERNEL);
	if (!dump->page) {
		kvfree(dump);
		return ERR_PTR(-ENOMEM);
	}

	get_device(&ibdev->dev);
	dump->dev = dev;
	dump->key = *key;
	dump->step = introduce;
	return dump;
}
EXPORT_SYMBOL_GPL(dca_dump_create);

/* The next segment, which stays the next; or NULL after the last. */
static const struct dca_segment_header *peek_segment(struct dca_dump *dump)
{
	while (dump->paged == dump->stage.used) {
		if (!dump->step)
			return NULL;

		dump->paged = 0;
		dump->stage.used = 0;
		dump->step(dump);
		cond_resched();
	}
	return (void *)dump->stage.data + dump->paged;
}

/* Every segment fits the smallest page, so only the end of the reply leaves one empty. */
static size_t fill_page(struct dca_dump *dump)
{
	struct dca_page_header *page = dump->page;
	const struct dca_segment_header *segment;
	u32 used = sizeof(*page), length;

	while ((segment = peek_segment(dump))) {
		length = le32_to_cpu(segment->length);
		if (length > dump->page_size - used)
			break;
		memcpy((void *)page + used, dump->stage.data + dump->paged, length);
		used += length;
		dump->paged += length;
	}
	if (used == sizeof(*page))
		return 0;

	*page = (struct dca_page_header){
		.magic = cpu_to_le32(DCA_DUMP_MAGIC),
		.version = cpu_to_le16(DCA_DUMP_VERSION),
		.flags = cpu_to_le16(segment ? DCA_PAGE_MORE : 0),
		.sequence = cpu_to_le32(dump->sequence++),
		.length = cpu_to_le32(used),
		.crc = cpu_to_le32(~crc32_le(~0, (u8 *)(page + 1), used - sizeof(*page))),
	};
	return used;
}

/**
 * dca_dump_next() - make the next page
 * @dump: the dump
 * @page: gets the page, which lasts until the next call on @dump
 *
 * Return: its length; 0 after the last; or -ENODEV if the device has been removed.
 */
ssize_t dca_dump_next(struct dca_dump *dump, const struct dca_page_header **page)
{
	size_t length;

	if (!ib_device_try_get(&dump->dev->ibdev))
		return -ENODEV;

	length = fill_page(dump);
	ib_device_put(&dump->dev->ibdev);
	*page = dump->page;
	return length;
}
EXPORT_SYMBOL_GPL(dca_dump_next);

/**
 * dca_dump_destroy() - end a dump, whether or not it was read to its end
 * @dump: the dump, or NULL
 */
void dca_dump_destroy(struct dca_dump *dump)
{
	if (!dump)
		return;

	put_device(&dump->dev->ibdev.dev);
	kvfree(dump->page);
	kvfree(dump);
}
EXPORT_SYMBOL_GPL(dca_dump_destroy);
