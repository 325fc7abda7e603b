// SPDX-License-Identifier: GPL-2.0
/* Building a dump's segments, including those that describe a record's fields. */
#include "base/trace.h"
#include "diag/dump_contexts.h"

struct word {
	u32 value;
	const char *name;
};

#define WORD(prefix, word) { prefix##word, #word },
#define NO_WORD { DCA_NO_WORD, "NONE" },
#define CAUSE(word) WORD(DCA_CAUSE_, word)
#define DROP(id, name) { DCA_DROP_##id, #name },

#define REASONS(X) X(DCA_REASON_, LIVE) X(DCA_REASON_, ERROR) X(DCA_REASON_, RELATED) \
	X(DCA_REASON_, DESTROY)
#define SIDES(X) X(DCA_SIDE_, QP) X(DCA_SIDE_, REQUESTER) X(DCA_SIDE_, PEER) X(DCA_SIDE_, RESPONDER)
#define KINDS(X) X(DCA_KIND_, NONE) X(DCA_KIND_, SEND) X(DCA_KIND_, WRITE) X(DCA_KIND_, READ) \
	X(DCA_KIND_, COMPARE_SWAP) X(DCA_KIND_, FETCH_ADD)
#define KEY_KINDS(X) X(DCA_MKEY_, USER) X(DCA_MKEY_, DMA) X(DCA_MKEY_, FAST_REG) \
	X(DCA_MKEY_, WINDOW_1) X(DCA_MKEY_, WINDOW_2)
#define ACCESS(X) X(IB_ACCESS_, LOCAL_WRITE) X(IB_ACCESS_, REMOTE_WRITE)     \
	X(IB_ACCESS_, REMOTE_READ) X(IB_ACCESS_, REMOTE_ATOMIC)              \
	X(IB_ACCESS_, MW_BIND) X(IB_, ZERO_BASED)                            \
	X(IB_ACCESS_, FLUSH_GLOBAL) X(IB_ACCESS_, FLUSH_PERSISTENT) X(IB_ACCESS_, RELAXED_ORDERING)
#define SEND_FLAGS(X) X(IB_SEND_, FENCE) X(IB_SEND_, SIGNALED) X(IB_SEND_, SOLICITED) \
	X(IB_SEND_, INLINE)

#define SET(format, ...) { DCA_FORMAT_##format, (const struct word[]){ __VA_ARGS__ {} } }

static const struct {
	enum dca_field_format format;
	const struct word *words;
} sets[DCA_AS_END] = {
	[DCA_AS_REASON] = SET(WORD, REASONS(WORD)),
	[DCA_AS_QP_TYPE] = SET(WORD, DCA_QP_TYPE_WORDS(WORD)),
	[DCA_AS_STATE] = SET(WORD, DCA_STATE_WORDS(WORD) NO_WORD),
	[DCA_AS_WR] = SET(WORD, DCA_WR_WORDS(WORD) NO_WORD),
	[DCA_AS_WC] = SET(WORD, DCA_WC_WORDS(WORD)),
	[DCA_AS_STATUS] = SET(WORD, DCA_STATUS_WORDS(WORD)),
	[DCA_AS_EVENT] = SET(WORD, DCA_EVENT_WORDS(WORD)),
	[DCA_AS_CAUSE] = SET(WORD, DCA_CAUSES(CAUSE)),
	[DCA_AS_SIDE] = SET(WORD, SIDES(WORD)),
	[DCA_AS_DROP] = SET(WORD, DROP(NONE, none) DCA_DROPS(DROP)),
	[DCA_AS_KIND] = SET(WORD, KINDS(WORD)),
	[DCA_AS_KEY_KIND] = SET(WORD, KEY_KINDS(WORD)),
	[DCA_AS_ACCESS] = SET(FLAGS, ACCESS(WORD)),
	[DCA_AS_SEND_FLAGS] = SET(FLAGS, SEND_FLAGS(WORD)),
};

/* Returns the zeroed body of a new segment. */
void *dca_stage_add(struct dca_stage *stage, enum dca_segment_type type, size_t size)
{
	const size_t length = ALIGN(sizeof(struct dca_segment_header) + size, DCA_DUMP_ALIGN);
	struct dca_segment_header *header;

	if (WARN_ON_ONCE(stage->used + length > sizeof(stage->data)))
		stage->used = 0;

	header = memset(stage->data + stage->used, 0, length);
	header->length = cpu_to_le32(length);
	header->type = cpu_to_le32(type);
	stage->used += length;
	return header + 1;
}

/* Returns where the record goes. Its items follow it directly. */
void *dca_stage_record(struct dca_stage *stage, enum dca_dump_resource resource,
		       const struct dca_layout *layout, u32 items)
{
	const size_t size = layout->size + (items ? items * layout->item->size : 0);
	struct dca_resource_body *body;

	body = dca_stage_add(stage, DCA_SEG_RESOURCE, sizeof(*body) + size);
	body->resource = cpu_to_le32(resource);
	body->items = cpu_to_le32(items);
	return body + 1;
}

static void stage_words(struct dca_stage *stage, enum dca_shown_as set)
{
	struct dca_word_body *body;
	const struct word *word;

	for (word = sets[set].words; word->name; word++) {
		body = dca_stage_add(stage, DCA_SEG_WORD, sizeof(*body));
		body->words = cpu_to_le32(set);
		body->value = cpu_to_le32(word->value);
		strscpy(body->name, word->name, sizeof(body->name));
	}
}

static void stage_fields(struct dca_stage *stage, enum dca_dump_resource resource,
			 const struct dca_layout *layout, bool in_item, unsigned long *words_sent)
{
	const struct dca_field *field;
	struct dca_field_body *body;
	u16 offset = 0;

	for (field = layout->fields; field < layout->fields + layout->count; field++) {
		const u8 set = sets[field->shown_as].words ? field->shown_as : 0;

		if (set && !__test_and_set_bit(set, words_sent))
			stage_words(stage, set);

		body = dca_stage_add(stage, DCA_SEG_FIELD, sizeof(*body));
		body->resource = cpu_to_le32(resource);
		body->offset = cpu_to_le16(offset);
		body->size = cpu_to_le16(field->size);
		body->format = set ? sets[set].format : field->shown_as;
		body->in_item = in_item;
		body->words = cpu_to_le16(set);
		strscpy(body->name, field->name, sizeof(body->name));
		offset += field->size;
	}
}

/* Describes a record. @words_sent has a bit for each set of words that the reply has already. */
void dca_stage_fields(struct dca_stage *stage, enum dca_dump_resource resource,
		      const struct dca_layout *layout, unsigned long *words_sent)
{
	stage_fields(stage, resource, layout, false, words_sent);
	if (layout->item)
		stage_fields(stage, resource, layout->item, true, words_sent);
}
