/* SPDX-License-Identifier: GPL-2.0 */
#ifndef DCA_LINK_H
#define DCA_LINK_H

struct dca_device;

int dca_link_init(void);
void dca_link_exit(void);
void dca_link_forget(struct dca_device *dev);

#endif /* DCA_LINK_H */
