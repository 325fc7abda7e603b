/* SPDX-License-Identifier: GPL-2.0 */
#ifndef DCA_LINK_H
#define DCA_LINK_H

#include <linux/types.h>

struct dca_device;

int dca_link_init(void);
void dca_link_exit(void);
void dca_link_forget(struct dca_device *dev);

struct dca_device *dca_link_get_next(u32 *index);
void dca_link_remove(struct dca_device *dev);
void dca_link_flush_removals(void);

#endif /* DCA_LINK_H */
