/* SPDX-License-Identifier: GPL-2.0 */
/* A port that a rule holds down for a time, whatever its netdev says. */
#ifndef DCA_INJECT_OUTAGE_H
#define DCA_INJECT_OUTAGE_H

#include <linux/workqueue.h>

struct dca_device;

/**
 * struct dca_outage - see above
 * @rule: the rule that began it; 0 while there is none
 * @ms: how long it lasts
 * @begin: takes the port down, which needs RTNL
 * @end: brings it back
 */
struct dca_outage {
	u32 rule;
	u32 ms;
	struct work_struct begin;
	struct delayed_work end;
};

void dca_outage_init(struct dca_device *dev);
void dca_outage_destroy(struct dca_device *dev);

void dca_outage_begin(struct dca_device *dev, u32 rule, u32 ms);
void dca_outage_flush(struct dca_device *dev);
void dca_outages_end(u32 rule);
u32 dca_outage_rule(const struct dca_device *dev);

#endif /* DCA_INJECT_OUTAGE_H */
