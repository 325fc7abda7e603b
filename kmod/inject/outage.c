// SPDX-License-Identifier: GPL-2.0
#include <linux/rtnetlink.h>

#include "base/intercept.h"
#include "core/device.h"
#include "core/links.h"
#include "core/port.h"
#include "inject/outage.h"

/**
 * struct dca_outage - the time for which a rule holds a port down
 * @dev: the port's device
 * @rule: the rule that began it; 0 while there is none
 * @ms: how long it lasts
 * @begin: takes the port down, which needs RTNL
 * @end: brings it back
 */
struct dca_outage {
	struct dca_device *dev;
	u32 rule;
	u32 ms;
	struct work_struct begin;
	struct delayed_work end;
};

static void begin_work_fn(struct work_struct *work)
{
	struct dca_outage *outage = container_of(work, struct dca_outage, begin);

	rtnl_lock();
	dca_port_refresh(outage->dev);
	rtnl_unlock();
	queue_delayed_work(system_dfl_wq, &outage->end, msecs_to_jiffies(outage->ms));
}

static void end_work_fn(struct work_struct *work)
{
	struct dca_outage *outage = container_of(work, struct dca_outage, end.work);

	rtnl_lock();
	WRITE_ONCE(outage->rule, 0);
	dca_port_refresh(outage->dev);
	rtnl_unlock();
}

struct dca_outage *dca_outage_create(struct dca_device *dev)
{
	struct dca_outage *outage = kzalloc(sizeof(*outage), GFP_KERNEL);

	if (!outage)
		return NULL;

	outage->dev = dev;
	INIT_WORK(&outage->begin, begin_work_fn);
	INIT_DELAYED_WORK(&outage->end, end_work_fn);
	return outage;
}

/* The device has no QP and cannot be found, so no rule can fire on it. Takes NULL. */
void dca_outage_destroy(struct dca_outage *outage)
{
	if (!outage)
		return;

	cancel_work_sync(&outage->begin);
	cancel_delayed_work_sync(&outage->end);
	kfree(outage);
}

bool dca_intercept_port(const struct dca_device *dev)
{
	return dca_outage_rule(dev);
}

/* The rule that holds the port down, or 0. */
u32 dca_outage_rule(const struct dca_device *dev)
{
	return READ_ONCE(dev->outage->rule);
}

/* Any context. An outage that is under way runs its course. */
void dca_outage_begin(struct dca_device *dev, u32 rule, u32 ms)
{
	if (cmpxchg(&dev->outage->rule, 0, rule))
		return;

	dev->outage->ms = ms;
	queue_work(system_dfl_wq, &dev->outage->begin);
}

/* Returns when the port shows any outage that has begun. */
void dca_outage_flush(struct dca_device *dev)
{
	flush_work(&dev->outage->begin);
}

/* Cuts short the outages that @rule began, or with 0 all. */
void dca_outages_end(u32 rule)
{
	struct dca_device *dev;
	u32 index = 0;

	while ((dev = dca_link_get_next(&index))) {
		if (!rule || rule == dca_outage_rule(dev)) {
			dca_outage_flush(dev);
			flush_delayed_work(&dev->outage->end);
		}
		ib_device_put(&dev->ibdev);
	}
}
