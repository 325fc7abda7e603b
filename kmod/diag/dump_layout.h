/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Records that describe themselves. One list gives a record's bytes, the code
 * that fills them and the descriptions that a dump carries, so none can drift:
 *
 *	#define THING_FIELDS(N, B)			\
 *		N(qpn, 4, DEC, qp->ibqp.qp_num)		\
 *		B(comm, 16, TEXT, pool->comm)
 *
 * N is a little-endian number of that many bytes, and B is bytes to copy.
 */
#ifndef DCA_DIAG_DUMP_LAYOUT_H
#define DCA_DIAG_DUMP_LAYOUT_H

#include <linux/build_bug.h>
#include <linux/kernel.h>
#include <linux/string.h>

#include "diag/dump_format.h"

/* No record is larger, less its items. */
#define DCA_RECORD_MAX 512

/* In a field of one byte that holds an opcode or a state: there is none. */
#define DCA_NO_WORD 0xff

/* How a field is shown: plainly, or through one of the sets of words in dump_layout.c. */
enum dca_shown_as {
	DCA_AS_DEC = DCA_FORMAT_DECIMAL,
	DCA_AS_HEX = DCA_FORMAT_HEX,
	DCA_AS_BOOL = DCA_FORMAT_BOOL,
	DCA_AS_TIME = DCA_FORMAT_TIME,
	DCA_AS_TEXT = DCA_FORMAT_TEXT,
	DCA_AS_GID = DCA_FORMAT_GID,
	DCA_AS_REASON,
	DCA_AS_QP_TYPE,
	DCA_AS_STATE,
	DCA_AS_WR,
	DCA_AS_WC,
	DCA_AS_STATUS,
	DCA_AS_EVENT,
	DCA_AS_CAUSE,
	DCA_AS_SIDE,
	DCA_AS_DROP,
	DCA_AS_KIND,
	DCA_AS_KEY_KIND,
	DCA_AS_ACCESS,
	DCA_AS_SEND_FLAGS,
	DCA_AS_END
};

struct dca_field {
	const char *name;
	u8 size;
	u8 shown_as;
};

/* @item, if any, is the layout of what a record is followed by any number of. */
struct dca_layout {
	const struct dca_field *fields;
	u16 count;
	u16 size;
	const struct dca_layout *item;
};

#define DCA_FIELD_MEMBER(name, size, as, value) u8 name[size];
#define DCA_FIELD_DESCRIBE(name, size, as, value) { #name, size, DCA_AS_##as },
#define DCA_FIELD_STORE(name, size, as, value) dca_store_number(record_->name, size, value);
#define DCA_FIELD_COPY(name, size, as, value) memcpy(record_->name, value, size);

#define DCA_DEFINE_LAYOUT(id, FIELDS, item_layout)                                  \
	struct id##_record { FIELDS(DCA_FIELD_MEMBER, DCA_FIELD_MEMBER) };          \
	static_assert(sizeof(struct id##_record) <= DCA_RECORD_MAX);                \
	static const struct dca_field id##_fields[] = {                             \
		FIELDS(DCA_FIELD_DESCRIBE, DCA_FIELD_DESCRIBE)                      \
	};                                                                          \
	const struct dca_layout dca_##id##_layout = {                               \
		id##_fields, ARRAY_SIZE(id##_fields), sizeof(struct id##_record), item_layout \
	}

/* Fills the record at @buf, from the variables that its list names. */
#define DCA_FILL(id, FIELDS, buf)                               \
	({                                                      \
		struct id##_record *record_ = (buf);            \
		FIELDS(DCA_FIELD_STORE, DCA_FIELD_COPY)         \
	})

static inline void dca_store_number(u8 *to, size_t size, u64 value)
{
	const __le64 bytes = cpu_to_le64(value);

	memcpy(to, &bytes, size);
}

/* Segments that wait for a page. One step of a dump adds no more than fit. */
struct dca_stage {
	u32 used;
	u8 data[16376] __aligned(DCA_DUMP_ALIGN);
};

void *dca_stage_add(struct dca_stage *stage, enum dca_segment_type type, size_t size);
void *dca_stage_record(struct dca_stage *stage, enum dca_dump_resource resource,
		       const struct dca_layout *layout, u32 items);
void dca_stage_fields(struct dca_stage *stage, enum dca_dump_resource resource,
		      const struct dca_layout *layout, unsigned long *words_sent);

#endif /* DCA_DIAG_DUMP_LAYOUT_H */
