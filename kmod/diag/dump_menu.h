/* SPDX-License-Identifier: GPL-2.0 */
/* What can be dumped. */
#ifndef DCA_DIAG_DUMP_MENU_H
#define DCA_DIAG_DUMP_MENU_H

#include "diag/dump_rings.h"
#include "diag/journal.h"

/**
 * struct dca_menu_item - one resource
 * @name: as the menu has it
 * @layout: of its records; NULL if they are those of other resources
 * @describes: a bit for each of those others
 * @index1: the name of the number that picks an object in @table; NULL for the device itself
 * @table: the table that holds its objects
 * @context: stages the record of an object, and its references
 * @entries: or reads the object's ring
 * @first_log: or the first of the device's logs that it hands out
 * @logs: and how many
 */
struct dca_menu_item {
	const char *name;
	const struct dca_layout *layout;
	unsigned long describes;
	const char *index1;
	enum dca_table_id table;
	void (*context)(struct dca_stage *stage, void *object);
	const struct dca_entry_ops *entries;
	enum dca_log_id first_log;
	unsigned int logs;
};

extern const struct dca_menu_item dca_menu[DCA_NR_DUMP_RESOURCES];

u32 dca_menu_find(const char *name);
void dca_menu_describe(struct dca_stage *stage, enum dca_dump_resource resource,
		       unsigned long *words_sent);

#endif /* DCA_DIAG_DUMP_MENU_H */
