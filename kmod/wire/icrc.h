/* SPDX-License-Identifier: GPL-2.0 */
/* RoCEv2's invariant CRC. Also built and tested on the host. */
#ifndef DCA_WIRE_ICRC_H
#define DCA_WIRE_ICRC_H

#include <linux/types.h>

u32 dca_icrc(const u8 *ip, size_t ip_len, size_t len);

#endif /* DCA_WIRE_ICRC_H */
