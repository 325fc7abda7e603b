/* SPDX-License-Identifier: GPL-2.0 */
#ifndef DCA_HOOK_H
#define DCA_HOOK_H

struct dca_device;

int dca_hook_add(struct dca_device *dev);
void dca_hook_remove(struct dca_device *dev);

#endif /* DCA_HOOK_H */
