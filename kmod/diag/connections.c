// SPDX-License-Identifier: GPL-2.0
#include <linux/hashtable.h>
#include <linux/unaligned.h>
#include <net/ipv6.h>
#include <rdma/ib_cm.h>
#include <rdma/ib_mad.h>
#include <rdma/ibta_vol1_c12.h>

#include "diag/connections.h"
#include "diag/debugfs.h"
#include "transport/qp.h"

#define LIST_LENGTH 2048

/* The attribute IDs of the messages that we follow. */
enum message_id { REQ = 0x10, REJ = 0x12, REP, RTU, DREQ };

/* A service ID with this above its low 24 bits is rdma_cm's, and ends in the port. */
#define IP_SERVICE 1

/* Each is also a list. Connections that went well cannot evict those that did not. */
enum state { REQUESTED, ACCEPTED, ESTABLISHED, REJECTED, DISCONNECTED, NR_STATES };

static const char *const state_names[NR_STATES] = { "requested", "accepted", "established",
						     "rejected", "disconnected" };

union message {
	struct ib_mad_hdr hdr;
	struct cm_req_msg req;
	struct cm_rej_msg rej;
	struct cm_rep_msg rep;
	struct cm_rtu_msg rtu;
	u8 bytes[IB_MGMT_MAD_SIZE];
};

/* The two ends of a connection are both known by the client's communication ID. */
struct end {
	struct in6_addr local;
	struct in6_addr remote;
	u32 id;
	u32 is_client;
};

/* @by_us says who caused the last change of @state. Times are nanoseconds since 1970. */
struct connection {
	struct hlist_node node;
	struct list_head link;
	struct end end;
	char dev[IB_DEVICE_NAME_MAX];
	char comm[TASK_COMM_LEN];
	pid_t pid;
	u64 began;
	u64 changed;
	u32 qpn;
	u32 peer_qpn;
	u16 port;
	u16 peer_port;
	u16 reason;
	u8 tries;
	u8 max_tries;
	u8 state;
	bool by_us;
};

static DEFINE_SPINLOCK(connections_lock);
static DEFINE_HASHTABLE(connections, 10);
static unsigned int lengths[NR_STATES];
static struct list_head lists[NR_STATES] = {
	LIST_HEAD_INIT(lists[0]), LIST_HEAD_INIT(lists[1]), LIST_HEAD_INIT(lists[2]),
	LIST_HEAD_INIT(lists[3]), LIST_HEAD_INIT(lists[4]),
};

static struct connection *find(struct end *end, u32 id, bool is_client)
{
	struct connection *conn;

	end->id = id;
	end->is_client = is_client;
	hash_for_each_possible(connections, conn, node, id)
		if (!memcmp(&conn->end, end, sizeof(*end)))
			return conn;
	return NULL;
}

static void forget(struct connection *conn)
{
	hash_del(&conn->node);
	list_del(&conn->link);
	lengths[conn->state]--;
	kfree(conn);
}

static void enter(struct connection *conn, enum state state, bool by_us)
{
	lockdep_assert_held(&connections_lock);

	if (!list_empty(&conn->link))
		lengths[conn->state]--;
	list_move_tail(&conn->link, &lists[state]);
	conn->state = state;
	conn->by_us = by_us;
	conn->changed = ktime_get_real_ns();
	if (++lengths[state] > LIST_LENGTH)
		forget(list_first_entry(&lists[state], struct connection, link));
}

static void set_qp(struct connection *conn, struct dca_device *dev, u32 qpn, bool ours)
{
	struct dca_qp *qp = ours ? dca_table_get(dev, DCA_TABLE_QP, qpn) : NULL;

	*(ours ? &conn->qpn : &conn->peer_qpn) = qpn;
	if (!qp)
		return;

	conn->pid = qp->pool->pid;
	strscpy(conn->comm, qp->pool->comm, sizeof(conn->comm));
	dca_qp_put(qp);
}

static void take_request(struct dca_device *dev, struct end *end, struct cm_req_msg *req, bool sent)
{
	struct connection *conn = find(end, IBA_GET(CM_REQ_LOCAL_COMM_ID, req), sent);
	const u64 service = IBA_GET(CM_REQ_SERVICE_ID, req);
	const u8 *private = IBA_GET_MEM_PTR(CM_REQ_PRIVATE_DATA, req);

	if (conn) {
		conn->tries += conn->tries < U8_MAX;
		return;
	}
	conn = kzalloc(sizeof(*conn), GFP_ATOMIC | __GFP_NOWARN);
	if (!conn)
		return;

	conn->end = *end;
	strscpy(conn->dev, dev->account->name, sizeof(conn->dev));
	conn->began = ktime_get_real_ns();
	conn->tries = 1;
	conn->max_tries = IBA_GET(CM_REQ_MAX_CM_RETRIES, req) + 1;
	if (service >> 24 == IP_SERVICE) {
		conn->port = get_unaligned_be16(private + 2);
		conn->peer_port = service;
		if (!sent)
			swap(conn->port, conn->peer_port);
	}
	set_qp(conn, dev, IBA_GET(CM_REQ_LOCAL_QPN, req), sent);
	INIT_LIST_HEAD(&conn->link);
	hash_add(connections, &conn->node, end->id);
	enter(conn, REQUESTED, sent);
}

/* All these start with the sender's communication ID and the receiver's, as an RTU does. */
static void take_other(struct dca_device *dev, struct end *end, union message *msg, bool sent)
{
	const u16 id = be16_to_cpu(msg->hdr.attr_id);
	struct connection *conn = find(end, IBA_GET(CM_RTU_LOCAL_COMM_ID, &msg->rtu), sent) ?:
				  find(end, IBA_GET(CM_RTU_REMOTE_COMM_ID, &msg->rtu), !sent);

	if (!conn || conn->state >= REJECTED)
		return;

	if (id == REP && conn->state == REQUESTED) {
		set_qp(conn, dev, IBA_GET(CM_REP_LOCAL_QPN, &msg->rep), sent);
		enter(conn, ACCEPTED, sent);
	} else if (id == RTU) {
		enter(conn, ESTABLISHED, sent);
	} else if (id == REJ) {
		conn->reason = IBA_GET(CM_REJ_REASON, &msg->rej);
		enter(conn, REJECTED, sent);
	} else if (id == DREQ) {
		enter(conn, DISCONNECTED, sent);
	}
}

/* From the engine, with a whole MAD. */
void dca_connections_take_mad(struct dca_device *dev, const struct dca_buffer *mad,
			      const struct in6_addr *local, const struct in6_addr *remote,
			      bool sent)
{
	struct end end = { *local, *remote };
	union message msg;
	struct dca_buffer copy = dca_buffer_flat(&msg);

	dca_buffer_copy(&copy, mad, IB_MGMT_MAD_SIZE);
	if (msg.hdr.mgmt_class != IB_MGMT_CLASS_CM)
		return;

	spin_lock(&connections_lock);
	if (be16_to_cpu(msg.hdr.attr_id) == REQ)
		take_request(dev, &end, &msg.req, sent);
	else
		take_other(dev, &end, &msg, sent);
	spin_unlock(&connections_lock);
}

/* No device and no reader is left. */
void dca_connections_forget_all(void)
{
	struct hlist_node *next;
	struct connection *conn;
	unsigned int bucket;

	hash_for_each_safe(connections, bucket, next, conn, node)
		forget(conn);
}

static void put_address(struct seq_file *m, const char *key, const struct in6_addr *address,
			u16 port)
{
	if (ipv6_addr_v4mapped(address))
		seq_printf(m, " %s=%pI4:%u", key, &address->s6_addr32[3], port);
	else
		seq_printf(m, " %s=[%pI6c]:%u", key, address, port);
}

static void put_connection(struct seq_file *m, const struct connection *conn)
{
	seq_printf(m, "connection state=%s by_us=%d client=%u", state_names[conn->state],
		   conn->by_us, conn->end.is_client);
	dca_put_name(m, "dev", conn->dev);
	dca_put_name(m, "comm", conn->comm);
	put_address(m, "local", &conn->end.local, conn->port);
	put_address(m, "remote", &conn->end.remote, conn->peer_port);
	seq_printf(m, " pid=%d qp=%u peer_qp=%u reason=%u tries=%u max_tries=%u", conn->pid,
		   conn->qpn, conn->peer_qpn, conn->reason, conn->tries, conn->max_tries);
	seq_printf(m, " began=%llu changed=%llu\n", conn->began, conn->changed);
}

static int connections_show(struct seq_file *m, void *unused)
{
	struct connection *conn;
	unsigned int bucket;

	seq_printf(m, "connections now=%llu\n", ktime_get_real_ns());
	for (bucket = 0; bucket < HASH_SIZE(connections); bucket++) {
		spin_lock_bh(&connections_lock);
		hlist_for_each_entry(conn, &connections[bucket], node)
			put_connection(m, conn);
		spin_unlock_bh(&connections_lock);
		cond_resched();
	}
	return 0;
}
DCA_DEFINE_SHOW_FILE(connections);
