/* SPDX-License-Identifier: GPL-2.0 */
#ifndef DCA_SYSFS_H
#define DCA_SYSFS_H

int dca_sysfs_init(void);
void dca_sysfs_exit(void);

#endif /* DCA_SYSFS_H */
