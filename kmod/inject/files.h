/* SPDX-License-Identifier: GPL-2.0 */
/* Starts and stops the injector, and its files in debugfs. */
#ifndef DCA_INJECT_FILES_H
#define DCA_INJECT_FILES_H

int dca_inject_init(void);
void dca_inject_exit(void);

#endif /* DCA_INJECT_FILES_H */
