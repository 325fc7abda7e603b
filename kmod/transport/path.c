// SPDX-License-Identifier: GPL-2.0
/*
 * A netdev pushes back in two ways. It keeps our skbs, which the path's socket counts:
 * their destructor is then the kernel's, so they may outlive the path and the module.
 * Or its queue is full, and it refuses one, which is the only sign that netem gives.
 */
#include <linux/hashtable.h>
#include <linux/random.h>
#include <net/ipv6.h>
#include <net/sock.h>

#include "transport/engine.h"
#include "transport/path.h"

/* The most that the netdev may hold before a turn starts: some 50 packets of 1 kB. */
#define MAX_QUEUED SZ_128K

/*
 * The same for RC requests, unless others wait. Their window keeps the queue short, and it
 * is cheaper to send as ACKs come than from a worker that contends with them.
 */
#define MAX_QUEUED_IN_WINDOW SZ_1M

/* How often to look at a netdev that holds that much, in case it never drains. */
#define POLL_MS 20

static DEFINE_HASHTABLE(paths, 8);
static DEFINE_MUTEX(paths_lock);

static bool netdev_has_room(struct dca_path *path)
{
	const bool only_requests = list_empty(&path->lines[DCA_LINE_NETDEV]);

	if (path->refused)
		return false;
	if (sk_wmem_alloc_get(path->socket->sk) < (only_requests ? MAX_QUEUED_IN_WINDOW : MAX_QUEUED)) {
		path->full_since = 0;
		return true;
	}

	if (!path->full_since)
		path->full_since = jiffies | 1;
	if (time_after(jiffies, path->full_since + DCA_NETDEV_PATIENCE))
		return true;
	timer_reduce(&path->timer, jiffies + msecs_to_jiffies(POLL_MS));
	return false;
}

static bool has_room(struct dca_path *path, enum dca_line line)
{
	return (line != DCA_LINE_WINDOW || dca_window_has_room(&path->window)) &&
	       netdev_has_room(path);
}

/* Returns whether @waiter may send now. If not, it has a place in @line. */
bool dca_path_take_turn(struct dca_path *path, enum dca_line line, struct dca_waiter *waiter)
{
	struct list_head *head = &path->lines[line];

	lockdep_assert_held(&path->lock);

	if (list_empty(&waiter->link))
		list_add_tail(&waiter->link, head);
	if (!list_is_first(&waiter->link, head) || !has_room(path, line))
		return false;

	list_del_init(&waiter->link);
	return true;
}

/* The netdev has refused a packet of @waiter, who will be the first to try again. */
void dca_path_refused(struct dca_path *path, enum dca_line line, struct dca_waiter *waiter)
{
	lockdep_assert_held(&path->lock);

	list_move(&waiter->link, &path->lines[line]);
	path->refused = true;
	timer_reduce(&path->timer, jiffies + 1);
}

/* Runs the first of each line that can move. When its turn ends, that wakes the next. */
void dca_path_wake(struct dca_path *path)
{
	struct dca_waiter *first;
	enum dca_line line;

	lockdep_assert_held(&path->lock);

	for (line = 0; line < DCA_NR_LINES; line++) {
		first = list_first_entry_or_null(&path->lines[line], struct dca_waiter, link);
		if (first && has_room(path, line))
			dca_engine_kick(first->qp);
	}
}

/*
 * Waits for the last skb, and not for half of them as a socket would. A veth delivers on
 * the sender's CPU, so a worker on another would overtake the rest, and UC would drop both.
 */
static int drained_fn(struct wait_queue_entry *entry, unsigned int mode, int sync, void *key)
{
	struct dca_path *path = container_of(entry, struct dca_path, drained);
	unsigned long flags;

	/* sock_wfree() leaves one byte of its skb charged until we return. */
	if (sk_wmem_alloc_get(path->socket->sk) >= SKB_TRUESIZE(0))
		return 0;

	spin_lock_irqsave(&path->lock, flags);
	dca_path_wake(path);
	spin_unlock_irqrestore(&path->lock, flags);
	return 0;
}

static void timer_fn(struct timer_list *timer)
{
	struct dca_path *path = container_of(timer, struct dca_path, timer);
	unsigned long flags;

	spin_lock_irqsave(&path->lock, flags);
	path->refused = false;
	dca_path_wake(path);
	spin_unlock_irqrestore(&path->lock, flags);
}

static struct dca_path *create(const void *scope, const struct in6_addr *dgid)
{
	struct dca_path *path = kzalloc(sizeof(*path), GFP_KERNEL);
	enum dca_line line;

	if (!path)
		return NULL;
	if (sock_create_kern(&init_net, AF_INET, SOCK_DGRAM, IPPROTO_UDP, &path->socket)) {
		kfree(path);
		return NULL;
	}

	path->scope = scope;
	path->dgid = *dgid;
	spin_lock_init(&path->lock);
	for (line = 0; line < DCA_NR_LINES; line++)
		INIT_LIST_HEAD(&path->lines[line]);
	dca_window_init(&path->window, get_random_u32());
	timer_setup(&path->timer, timer_fn, 0);
	init_waitqueue_func_entry(&path->drained, drained_fn);
	add_wait_queue(&path->socket->wq.wait, &path->drained);
	return path;
}

/* Finds or makes the path with that key. Returns NULL if there is no memory. Sleeps. */
struct dca_path *dca_path_get(const void *scope, const struct in6_addr *dgid)
{
	const u32 key = hash32_ptr(scope) ^ ipv6_addr_hash(dgid);
	struct dca_path *path;

	mutex_lock(&paths_lock);
	hash_for_each_possible(paths, path, link, key)
		if (path->scope == scope && ipv6_addr_equal(&path->dgid, dgid))
			break;
	if (!path) {
		path = create(scope, dgid);
		if (path)
			hash_add(paths, &path->link, key);
	}
	if (path)
		path->users++;
	mutex_unlock(&paths_lock);
	return path;
}

/* The caller's QP is in no line. Sleeps. */
void dca_path_put(struct dca_path *path)
{
	bool last;

	mutex_lock(&paths_lock);
	last = !--path->users;
	if (last)
		hash_del(&path->link);
	mutex_unlock(&paths_lock);
	if (!last)
		return;

	/* With empty lines, neither of these sets the timer again. */
	remove_wait_queue(&path->socket->wq.wait, &path->drained);
	timer_delete_sync(&path->timer);
	sock_release(path->socket);
	kfree(path);
}
