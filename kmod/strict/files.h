/* SPDX-License-Identifier: GPL-2.0 */
#ifndef DCA_STRICT_FILES_H
#define DCA_STRICT_FILES_H

#include <linux/fs.h>

/* rdma_dca_test/session, for the tool. */
extern const struct file_operations dca_session_fops;

/* /dev/rdma_dca, for the preloaded library. */
int dca_preload_init(void);
void dca_preload_exit(void);

#endif /* DCA_STRICT_FILES_H */
