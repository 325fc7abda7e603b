/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Notes on what programs did, kept after they have gone. Each kind has a bounded
 * log of its own, so that a flood of one cannot evict another. The tool turns them
 * into sentences.
 */
#ifndef DCA_DIAG_NOTES_H
#define DCA_DIAG_NOTES_H

#include "base/objects.h"
#include "pool/pool.h"

/* A process's repeats of a misuse or a refusal, from one call site, are only counted. */
enum dca_note_kind {
	DCA_NOTE_MISUSE,
	DCA_NOTE_REFUSAL,
	DCA_NOTE_LEAK,
	DCA_NOTE_FAILED_REQUEST,
	DCA_NR_NOTE_KINDS
};

/**
 * struct dca_subject - what a note is about
 * @object: its kind
 * @num: its number, or an MR's or MW's key; 0 if it does not exist
 * @operation: the name of a request on it, or NULL if the note is about no request
 * @wr_id: that request's
 * @site: the call that posted the request or made the object, or NULL
 */
struct dca_subject {
	enum dca_object object;
	u32 num;
	const char *operation;
	u64 wr_id;
	const char *site;
};

/**
 * struct dca_note - one note; all strings but the sites are constants
 * @what: the kind of misuse, or the verb that was refused
 * @detail: the variant of that misuse, or the field that was refused
 * @subject: who did it
 * @other: what it clashed with, if its @num is not 0
 * @value: what was used or asked for
 * @limit: what was allowed
 */
struct dca_note {
	const char *what;
	const char *detail;
	struct dca_subject subject;
	struct dca_subject other;
	u64 value;
	u64 limit;
};

void dca_note_add(struct dca_pool *pool, enum dca_note_kind kind, const struct dca_note *note);
bool dca_notes_have_refusal(const struct dca_pool *pool, u64 since);
void dca_notes_forget_all(void);

extern const struct file_operations dca_notes_fops;

#endif /* DCA_DIAG_NOTES_H */
