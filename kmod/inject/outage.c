// SPDX-License-Identifier: GPL-2.0
#include <linux/rtnetlink.h>

#include "device.h"
#include "link.h"
#include "port.h"

static void begin_work_fn(struct work_struct *work)
{
	struct dca_device *dev = container_of(work, struct dca_device, outage.begin);

	rtnl_lock();
	dca_port_refresh(dev);
	rtnl_unlock();
	queue_delayed_work(system_unbound_wq, &dev->outage.end, msecs_to_jiffies(dev->outage.ms));
}

static void end_work_fn(struct work_struct *work)
{
	struct dca_device *dev = container_of(work, struct dca_device, outage.end.work);

	rtnl_lock();
	WRITE_ONCE(dev->outage.rule, 0);
	dca_port_refresh(dev);
	rtnl_unlock();
}

void dca_outage_init(struct dca_device *dev)
{
	INIT_WORK(&dev->outage.begin, begin_work_fn);
	INIT_DELAYED_WORK(&dev->outage.end, end_work_fn);
}

/* The device has no QP and cannot be found, so no rule can fire on it. */
void dca_outage_destroy(struct dca_device *dev)
{
	cancel_work_sync(&dev->outage.begin);
	cancel_delayed_work_sync(&dev->outage.end);
}

u32 dca_outage_rule(const struct dca_device *dev)
{
	return READ_ONCE(dev->outage.rule);
}

/* Any context. An outage that is under way runs its course. */
void dca_outage_begin(struct dca_device *dev, u32 rule, u32 ms)
{
	if (cmpxchg(&dev->outage.rule, 0, rule))
		return;

	dev->outage.ms = ms;
	queue_work(system_unbound_wq, &dev->outage.begin);
}

/* Returns when the port shows any outage that has begun. */
void dca_outage_flush(struct dca_device *dev)
{
	flush_work(&dev->outage.begin);
}

/* Cuts short the outages that @rule began, or with 0 all. */
void dca_outages_end(u32 rule)
{
	struct dca_device *dev;
	u32 index = 0;

	while ((dev = dca_link_get_next(&index))) {
		if (!rule || rule == dca_outage_rule(dev)) {
			dca_outage_flush(dev);
			flush_delayed_work(&dev->outage.end);
		}
		ib_device_put(&dev->ibdev);
	}
}
