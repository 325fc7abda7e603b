/* SPDX-License-Identifier: GPL-2.0 */
#ifndef DCA_CORE_LINKS_H
#define DCA_CORE_LINKS_H

#include <linux/mutex.h>

struct dca_device;

extern struct mutex dca_register_lock;

int dca_links_init(void);
void dca_links_exit(void);

bool dca_link_enlist(struct dca_device *dev);
void dca_link_forget(struct dca_device *dev);

struct dca_device *dca_link_get_next(u32 *index);
void dca_link_remove(struct dca_device *dev);
void dca_link_flush_removals(void);

#endif /* DCA_CORE_LINKS_H */
