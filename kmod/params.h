/* SPDX-License-Identifier: GPL-2.0 */
/* Checks of the module parameters against one another. */
#ifndef DCA_PARAMS_H
#define DCA_PARAMS_H

int dca_params_check(void);

#endif /* DCA_PARAMS_H */
