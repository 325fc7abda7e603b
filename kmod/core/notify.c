// SPDX-License-Identifier: GPL-2.0
#include <linux/workqueue.h>

#include "core/notify.h"

/* @pending has a bit for each handler call that is due. */
struct dca_notifier {
	struct work_struct work;
	unsigned long pending;
	void *object;
};

static struct workqueue_struct *notify_wq;

/* @what also says whether @object is a struct ib_cq, ib_srq or ib_qp. */
static void call_handler(void *object, unsigned int what)
{
	struct ib_event event = { .event = what };
	struct ib_srq *srq = object;
	struct ib_cq *cq = object;
	struct ib_qp *qp = object;

	switch (what) {
	case DCA_NOTIFY_COMPLETION:
		if (cq->comp_handler)
			cq->comp_handler(cq, cq->cq_context);
		break;
	case IB_EVENT_CQ_ERR:
		event.device = cq->device;
		event.element.cq = cq;
		if (cq->event_handler)
			cq->event_handler(&event, cq->cq_context);
		break;
	case IB_EVENT_SRQ_LIMIT_REACHED:
		event.device = srq->device;
		event.element.srq = srq;
		if (srq->event_handler)
			srq->event_handler(&event, srq->srq_context);
		break;
	default:
		event.device = qp->device;
		event.element.qp = qp;
		if (qp->event_handler)
			qp->event_handler(&event, qp->qp_context);
	}
}

static void notify_work_fn(struct work_struct *work)
{
	struct dca_notifier *notifier = container_of(work, struct dca_notifier, work);
	const unsigned long pending = xchg(&notifier->pending, 0);
	unsigned int what;

	/* Handlers raise softirqs, as they would from an interrupt. This runs them at once. */
	local_bh_disable();
	for_each_set_bit(what, &pending, BITS_PER_LONG)
		call_handler(notifier->object, what);
	local_bh_enable();
}

/* Has a handler of @object called: now if @notifier is NULL, else soon. Any context. */
void dca_notify(struct dca_notifier *notifier, void *object, unsigned int what)
{
	if (!notifier) {
		call_handler(object, what);
		return;
	}

	set_bit(what, &notifier->pending);
	/* Before Linux 6.0, queue_work() orders nothing if the work is already pending. */
	smp_mb__after_atomic();
	queue_work(notify_wq, &notifier->work);
}

struct dca_notifier *dca_notifier_create(void *object)
{
	struct dca_notifier *notifier = kzalloc(sizeof(*notifier), GFP_KERNEL);

	if (notifier) {
		INIT_WORK(&notifier->work, notify_work_fn);
		notifier->object = object;
	}
	return notifier;
}

/* Waits for the handler calls that are due now. Takes NULL. */
void dca_notifier_flush(struct dca_notifier *notifier)
{
	if (notifier)
		flush_work(&notifier->work);
}

/* After this no handler is running, and none will. Takes NULL. */
void dca_notifier_destroy(struct dca_notifier *notifier)
{
	if (notifier)
		cancel_work_sync(&notifier->work);
	kfree(notifier);
}

int dca_notify_init(void)
{
	/* Storage runs over this device, so reclaim may be waiting for a completion. */
	notify_wq = alloc_workqueue("dca_notify", WQ_UNBOUND | WQ_MEM_RECLAIM, 0);
	return notify_wq ? 0 : -ENOMEM;
}

void dca_notify_exit(void)
{
	destroy_workqueue(notify_wq);
}
