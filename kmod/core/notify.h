/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Calling the completion and event handlers of a CQ, SRQ or QP.
 *
 * A kernel user's handler must not run inside a verb, or on two CPUs at once for one
 * CQ (Documentation/infiniband/core_locking.rst). So each of its objects has a
 * notifier, a work item that calls the handlers. A program's objects have none:
 * ib_uverbs' handlers only queue the event, and are called directly.
 */
#ifndef DCA_CORE_NOTIFY_H
#define DCA_CORE_NOTIFY_H

#include <rdma/ib_verbs.h>

/* Stands beside the values of enum ib_event_type. */
#define DCA_NOTIFY_COMPLETION (BITS_PER_LONG - 1)

struct dca_notifier;

int dca_notify_init(void);
void dca_notify_exit(void);

struct dca_notifier *dca_notifier_create(void *object);
void dca_notifier_flush(struct dca_notifier *notifier);
void dca_notifier_destroy(struct dca_notifier *notifier);
void dca_notify(struct dca_notifier *notifier, void *object, unsigned int what);

#endif /* DCA_CORE_NOTIFY_H */
