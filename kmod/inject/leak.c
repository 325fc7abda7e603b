// SPDX-License-Identifier: GPL-2.0
/*
 * Telling a program's own destroy verbs from ib_uverbs's clearing up after it.
 * A driver is not told which it is, but only a verb comes with a command.
 */
#include "inject/history.h"

/* A user object is held by its handle and by its file's list; a command holds it once more. */
#define REFERENCES_AT_REST 2

static void count(struct ib_ucontext *ibcontext, enum dca_object object)
{
	container_of(ibcontext, struct dca_context, ibcontext)->abandoned[object]++;
}

/* @udata is the destroy verb's, and NULL for a kernel user. */
void dca_note_destroy(struct ib_udata *udata, enum dca_object object)
{
	struct uverbs_attr_bundle *attrs;

	if (!udata)
		return;

	/* An ioctl has attributes, and a write has a body. */
	attrs = container_of(udata, struct uverbs_attr_bundle, driver_udata);
	if (bitmap_empty(attrs->attr_present, UVERBS_API_ATTR_BKEY_LEN) && !attrs->ucore.inlen)
		count(attrs->context, object);
}

/* For the two verbs that have no udata. */
void dca_note_destroy_uobject(struct ib_uobject *uobject, enum dca_object object)
{
	if (uobject && kref_read(&uobject->ref) == REFERENCES_AT_REST)
		count(uobject->context, object);
}
