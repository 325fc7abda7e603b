/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What the QPs that send to one address share: a congestion window, and room in the
 * netdev's queue. They take turns at both, in the order in which they asked.
 */
#ifndef DCA_TRANSPORT_PATH_H
#define DCA_TRANSPORT_PATH_H

#include <linux/in6.h>
#include <linux/wait.h>

#include "wire/window.h"

struct dca_qp;
struct socket;

/*
 * RC requests need room in the window as well as in the netdev. READ responses must not
 * wait behind them, or two peers could each be waiting for the other's.
 */
enum dca_line { DCA_LINE_WINDOW, DCA_LINE_NETDEV, DCA_NR_LINES };

/* Half of a QP, in a line. When its turn may have come, the QP's engine is run. */
struct dca_waiter {
	struct list_head link;
	struct dca_qp *qp;
};

/**
 * struct dca_path - the way to one address
 * @link: in the table of paths, under its lock
 * @users: QPs, under the same lock
 * @scope: with @dgid, its key; never dereferenced
 * @dgid: the address
 * @socket: never sends. It owns our skbs, and so counts those that the netdev still has
 * @drained: on the socket's wait queue
 * @timer: looks at the netdev again
 * @lock: guards the rest; IRQ-safe, since an skb can be freed anywhere
 * @lines: who waits
 * @window: of its RC QPs
 * @full_since: when the netdev was found to have all that it may, or 0
 * @refused: the netdev has refused a packet, and is left alone until the next tick
 */
struct dca_path {
	struct hlist_node link;
	unsigned int users;
	const void *scope;
	struct in6_addr dgid;
	struct socket *socket;
	struct wait_queue_entry drained;
	struct timer_list timer;

	spinlock_t lock; /* guards the rest */
	struct list_head lines[DCA_NR_LINES];
	struct dca_window window;
	unsigned long full_since;
	bool refused;
};

/* A netdev that takes nothing for this long is not slow but stuck, and is not waited for. */
#define DCA_NETDEV_PATIENCE HZ

struct dca_path *dca_path_get(const void *scope, const struct in6_addr *dgid);
void dca_path_put(struct dca_path *path);

/* These need the path's lock. */
bool dca_path_take_turn(struct dca_path *path, enum dca_line line, struct dca_waiter *waiter);
void dca_path_refused(struct dca_path *path, enum dca_line line, struct dca_waiter *waiter);
void dca_path_wake(struct dca_path *path);

#endif /* DCA_TRANSPORT_PATH_H */
