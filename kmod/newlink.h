/* SPDX-License-Identifier: GPL-2.0 */
/* The "dca" link type. */
#ifndef DCA_NEWLINK_H
#define DCA_NEWLINK_H

int dca_newlink_init(void);
void dca_newlink_exit(void);

#endif /* DCA_NEWLINK_H */
