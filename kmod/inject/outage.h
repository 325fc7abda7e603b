/* SPDX-License-Identifier: GPL-2.0 */
/* A port that a rule holds down for a time, whatever its netdev says. */
#ifndef DCA_INJECT_OUTAGE_H
#define DCA_INJECT_OUTAGE_H

#include <linux/types.h>

struct dca_device;

struct dca_outage *dca_outage_create(struct dca_device *dev);
void dca_outage_destroy(struct dca_outage *outage);

void dca_outage_begin(struct dca_device *dev, u32 rule, u32 ms);
void dca_outage_flush(struct dca_device *dev);
void dca_outages_end(u32 rule);
u32 dca_outage_rule(const struct dca_device *dev);

#endif /* DCA_INJECT_OUTAGE_H */
