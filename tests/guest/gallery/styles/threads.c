// SPDX-License-Identifier: GPL-2.0
/* Programs whose events go to a thread of their own. */
#include <pthread.h>
#include <semaphore.h>
#include <sys/select.h>
#include <unistd.h>

#include "../gallery.h"

static sem_t events;

static void *dispatch(void *unused)
{
	struct ibv_cq *cq;
	struct ibv_wc wc;
	void *context;

	ibv_poll_cq(a.cq, 1, &wc);
	sem_post(&events);
	/* named: forgetful_pool */
	while (!ibv_get_cq_event(a.channel, &cq, &context)) {
		ibv_ack_cq_events(cq, 1);
		sem_post(&events);
	}
	return unused;
}

static void write_one(void)
{
	ibv_post_send(a.qp, request(IBV_WR_RDMA_WRITE, a.one, b.one, IBV_SEND_SIGNALED), &bad_send);
}

/*
 * The twin's dispatcher sleeps on while its worker is slow to poll, and when that has stopped
 * for good. Neither is a lost wake-up.
 */
PROGRAM(forgetful_pool, "lost-wakeup")
{
	pthread_t dispatcher;
	int i;

	connect_ends((struct shape){});
	sem_init(&events, 0, 0);
	pthread_create(&dispatcher, NULL, dispatch, NULL);
	sem_wait(&events);
	ibv_req_notify_cq(a.cq, 0);
	write_one();
	write_one();
	sem_wait(&events);
	for (i = 0; i < 2; i++) {
		usleep(buggy ? 0 : 200000);
		if (!completes(&a, 1))
			return false;
	}
	if (!buggy)
		ibv_req_notify_cq(a.cq, 0);
	write_one();
	usleep(buggy ? 700000 : 200000);
	return !(buggy ? sem_trywait(&events) : sem_wait(&events));
}

PROGRAM(selects_late, "lost-wakeup")
{
	const struct timespec patience = { buggy ? 0 : 30, 500000000 };
	fd_set readable;

	connect_ends((struct shape){});
	if (buggy)
		write_one();
	ibv_req_notify_cq(a.cq, 0);
	if (!buggy)
		write_one();
	FD_ZERO(&readable);
	FD_SET(a.channel->fd, &readable);
	/* named: selects_late */
	return pselect(a.channel->fd + 1, &readable, NULL, NULL, &patience, NULL) == 1;
}
