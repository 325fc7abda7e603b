/* SPDX-License-Identifier: GPL-2.0 */
#ifndef DCA_INJECT_FILES_H
#define DCA_INJECT_FILES_H

struct seq_file;

void dca_put_name(struct seq_file *m, const char *key, const char *name);

#endif /* DCA_INJECT_FILES_H */
