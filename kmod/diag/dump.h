/* SPDX-License-Identifier: GPL-2.0 */
/* Resource dumps, for debugfs and for other modules. All three calls may sleep. */
#ifndef DCA_DIAG_DUMP_H
#define DCA_DIAG_DUMP_H

#include "dump_format.h"

struct dca_dump;
struct ib_device;

/**
 * struct dca_dump_key - what to dump; the menu says which fields a resource takes
 * @resource: enum dca_dump_resource
 * @index1: an object's number, or a memory key
 * @index2: with @count2, the first slot of the object's ring
 * @count1: 0 for that very object; else that many at most, from that number on
 * @count2: 0 for the entries that are pending; else that many slots at most
 * @page_size: the most that one page may take; 0 for the default
 */
struct dca_dump_key {
	u32 resource;
	u32 index1;
	u32 index2;
	u32 count1;
	u32 count2;
	u32 page_size;
};

struct dca_dump *dca_dump_create(struct ib_device *ibdev, const struct dca_dump_key *key);
ssize_t dca_dump_next(struct dca_dump *dump, const struct dca_page_header **page);
void dca_dump_destroy(struct dca_dump *dump);

#endif /* DCA_DIAG_DUMP_H */
