/* SPDX-License-Identifier: GPL-2.0 */
/* Keeps rdma_rxe loaded while a dca device exists. */
#ifndef DCA_CORE_RXE_PIN_H
#define DCA_CORE_RXE_PIN_H

int dca_rxe_pin_init(void);
void dca_rxe_pin_exit(void);

void dca_rxe_pin(void);
void dca_rxe_unpin(void);

#endif /* DCA_CORE_RXE_PIN_H */
