// SPDX-License-Identifier: GPL-2.0
/*
 * Usage: quorum serve | quorum get | quorum put NUMBER
 *
 * One number, replicated on the nodes of $DCA_NODES, for one writer at a time. A replica only
 * lends its memory. A client READs a majority of them, and WRITEs the newest version back, or
 * the next. Any two majorities overlap, so it claims that no partition loses what was stored.
 * partition.sh tests that claim.
 */
#include <err.h>
#include <poll.h>
#include <rdma/rdma_verbs.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define PORT "7471"
#define MAX_REPLICAS 64
#define PATIENCE_MS 5000

#define MUST(condition) ((condition) ? (void)0 : err(1, "%s", #condition))

struct record {
	uint32_t version;
	int32_t value;
};

/* Where a replica has its record. It comes with the acceptance. */
struct grant {
	uint64_t address;
	uint32_t rkey;
};

struct replica {
	struct rdma_cm_id *id;
	struct grant grant;
};

static struct rdma_event_channel *channel;
static struct record record;

static struct sockaddr *address_of(const char *host)
{
	struct rdma_addrinfo hints = { .ai_port_space = RDMA_PS_TCP }, *info;

	MUST(!rdma_getaddrinfo(host, PORT, &hints, &info));
	return info->ai_dst_addr;
}

static void add_qp(struct rdma_cm_id *id)
{
	struct ibv_qp_init_attr attr = {
		.qp_type = IBV_QPT_RC,
		.cap = { .max_send_wr = 1, .max_recv_wr = 1, .max_send_sge = 1, .max_recv_sge = 1 },
		.sq_sig_all = 1,
	};

	MUST(!rdma_create_qp(id, NULL, &attr));
}

static void serve(void)
{
	struct grant grant = { .address = (uintptr_t)&record };
	struct rdma_conn_param reply = {
		.private_data = &grant,
		.private_data_len = sizeof(grant),
		.responder_resources = 1,
	};
	struct rdma_cm_event *event;
	struct rdma_cm_id *listener;
	struct ibv_mr *mr;

	MUST(!rdma_create_id(channel, &listener, NULL, RDMA_PS_TCP));
	MUST(!rdma_bind_addr(listener, address_of(getenv("DCA_ADDRESS"))));
	mr = ibv_reg_mr(listener->pd, &record, sizeof(record),
			IBV_ACCESS_LOCAL_WRITE | IBV_ACCESS_REMOTE_READ | IBV_ACCESS_REMOTE_WRITE);
	MUST(mr && !rdma_listen(listener, MAX_REPLICAS));
	grant.rkey = mr->rkey;
	puts("ready");
	fflush(stdout);

	while (!rdma_get_cm_event(channel, &event)) {
		const enum rdma_cm_event_type type = event->event;
		struct rdma_cm_id *id = event->id;

		rdma_ack_cm_event(event);
		if (type == RDMA_CM_EVENT_CONNECT_REQUEST) {
			add_qp(id);
			if (!rdma_accept(id, &reply))
				continue;
		}
		if (type != RDMA_CM_EVENT_ESTABLISHED && id != listener)
			rdma_destroy_ep(id);
	}
}

/* Calls every replica, and keeps the first majority to answer. Returns its size, or 0. */
static int connect_to_majority(struct replica *replicas)
{
	struct pollfd events = { .fd = channel->fd, .events = POLLIN };
	char *nodes = getenv("DCA_NODES"), *node;
	int total = 0, answered = 0, majority;
	struct rdma_cm_event *event;
	struct rdma_cm_id *id;

	for (; total < MAX_REPLICAS && (node = strsep(&nodes, " ")); total++) {
		MUST(!rdma_create_id(channel, &id, NULL, RDMA_PS_TCP));
		MUST(!rdma_resolve_addr(id, NULL, address_of(node), PATIENCE_MS));
	}

	majority = total / 2 + 1;
	while (answered < majority && poll(&events, 1, PATIENCE_MS) > 0) {
		MUST(!rdma_get_cm_event(channel, &event));
		if (event->event == RDMA_CM_EVENT_ADDR_RESOLVED) {
			MUST(!rdma_resolve_route(event->id, PATIENCE_MS));
		} else if (event->event == RDMA_CM_EVENT_ROUTE_RESOLVED) {
			add_qp(event->id);
			MUST(!rdma_connect(event->id, NULL));
		} else if (event->event == RDMA_CM_EVENT_ESTABLISHED) {
			replicas[answered].id = event->id;
			memcpy(&replicas[answered++].grant, event->param.conn.private_data,
			       sizeof(struct grant));
		}
		rdma_ack_cm_event(event);
	}
	return answered == majority ? majority : 0;
}

/* Moves the record from or to a replica, with rdma_post_read() or rdma_post_write(). */
static void transfer(const struct replica *replica, __typeof__(rdma_post_read) *post)
{
	struct ibv_mr *mr = rdma_reg_msgs(replica->id, &record, sizeof(record));
	struct ibv_wc wc;

	MUST(mr && !post(replica->id, NULL, &record, sizeof(record), mr, 0, replica->grant.address,
			 replica->grant.rkey));
	MUST(rdma_get_send_comp(replica->id, &wc) == 1);
	if (wc.status != IBV_WC_SUCCESS)
		errx(1, "lost a replica: %s", ibv_wc_status_str(wc.status));
	rdma_dereg_mr(mr);
}

/* With no value, a get. */
static int request(const char *value)
{
	struct replica replicas[MAX_REPLICAS];
	const int count = connect_to_majority(replicas);
	struct record newest = {};
	int i;

	if (!count) {
		puts("no majority");
		return 1;
	}

	for (i = 0; i < count; i++) {
		transfer(&replicas[i], rdma_post_read);
		if (record.version > newest.version)
			newest = record;
	}
	record = value ? (struct record){ newest.version + 1, atoi(value) } : newest;
	for (i = 0; i < count; i++)
		transfer(&replicas[i], rdma_post_write);

	if (value)
		puts("stored");
	else
		printf("%d\n", record.value);
	return 0;
}

int main(int argc, char **argv)
{
	if (!getenv("DCA_NODES") || !getenv("DCA_ADDRESS"))
		errx(2, "run it with 'rdma-dca-stat cluster exec'");
	channel = rdma_create_event_channel();
	MUST(channel);

	if (argc == 2 && !strcmp(argv[1], "get"))
		return request(NULL);
	if (argc == 3 && !strcmp(argv[1], "put"))
		return request(argv[2]);
	if (argc != 2 || strcmp(argv[1], "serve"))
		errx(2, "usage: quorum serve | quorum get | quorum put NUMBER");
	serve();
	err(1, "no more events");
}
