// SPDX-License-Identifier: GPL-2.0
/* Memory that is touched, or goes, while a request needs it. */
#include <stdlib.h>
#include <sys/mman.h>

#include "gallery.h"

PROGRAM(reused_send, "buffer-modified")
{
	connect_ends((struct shape){});
	memset(a.one, 'x', SIZE);
	/* named: reused_send */
	ibv_post_send(a.qp, request(IBV_WR_RDMA_WRITE, a.one, b.one, IBV_SEND_SIGNALED),
		      &bad_send);
	if (buggy)
		a.one[SIZE / 2] = 'y';
	return completes(&a, 1) && is_all(b.one, 'x');
}

PROGRAM(cleared_receive, "buffer-modified")
{
	connect_ends((struct shape){});
	if (!buggy)
		memset(b.one, '-', SIZE);
	/* named: cleared_receive */
	ibv_post_recv(b.qp, receive(b.one, SIZE), &bad_recv);
	memset(a.one, 'x', SIZE);
	ibv_post_send(a.qp, request(IBV_WR_SEND, a.one, NULL, IBV_SEND_SIGNALED), &bad_send);
	if (buggy)
		memset(b.one, '-', SIZE);
	return completes(&a, 1) && completes(&b, 1) && is_all(b.one, 'x');
}

PROGRAM(cleared_read, "buffer-modified")
{
	connect_ends((struct shape){});
	memset(b.one, 'x', SIZE);
	/* named: cleared_read */
	ibv_post_send(a.qp, request(IBV_WR_RDMA_READ, a.one, b.one, IBV_SEND_SIGNALED),
		      &bad_send);
	if (buggy)
		memset(a.one, 0, SIZE);
	return completes(&a, 1) && is_all(a.one, 'x');
}

/* This one cannot be named, so it must fail. */
PROGRAM(early_look, "none")
{
	bool right;

	connect_ends((struct shape){});
	memset(a.one, 'x', SIZE);
	memset(b.one, 'x', SIZE);
	ibv_post_send(a.qp, request(IBV_WR_RDMA_READ, a.one, b.one, IBV_SEND_SIGNALED), &bad_send);
	right = is_all(a.one, 'x');
	return completes(&a, 1) && (buggy ? right : is_all(a.one, 'x'));
}

PROGRAM(early_dereg, "mr-in-use")
{
	bool worked = false;

	connect_ends((struct shape){});
	ibv_post_send(a.qp, request(IBV_WR_RDMA_WRITE, a.one, b.one, IBV_SEND_SIGNALED), &bad_send);
	if (!buggy)
		worked = completes(&a, 1);
	/* named: early_dereg */
	ibv_dereg_mr(a.mr);
	return worked || completes(&a, 1);
}

static char *map_at(void *where)
{
	return mmap(where, SIZE, PROT_READ | PROT_WRITE,
		    MAP_PRIVATE | MAP_ANONYMOUS | (where ? MAP_FIXED : 0), -1, 0);
}

PROGRAM(cached_mr, "stale-mr")
{
	char *memory = map_at(NULL);

	connect_ends((struct shape){});
	a.mr = register_memory(memory);
	munmap(memory, SIZE);
	memset(map_at(memory), 'x', SIZE);
	if (!buggy)
		a.mr = register_memory(memory);
	/* named: cached_mr */
	ibv_post_send(a.qp, request(IBV_WR_RDMA_WRITE, memory, b.one, IBV_SEND_SIGNALED),
		      &bad_send);
	return completes(&a, 1) && is_all(b.one, 'x');
}

PROGRAM(cached_rkey, "stale-mr")
{
	const int access = IBV_ACCESS_LOCAL_WRITE | IBV_ACCESS_REMOTE_WRITE;
	char *memory = map_at(NULL);

	connect_ends((struct shape){});
	/* named: cached_rkey */
	b.mr = ibv_reg_mr(pd, memory, SIZE, access);
	map_at(memory);
	if (!buggy)
		b.mr = register_memory(memory);
	memset(a.one, 'x', SIZE);
	ibv_post_send(a.qp, request(IBV_WR_RDMA_WRITE, a.one, memory, IBV_SEND_SIGNALED),
		      &bad_send);
	return completes(&a, 1) && is_all(memory, 'x');
}

static unsigned int fence(void)
{
	return IBV_SEND_SIGNALED | (buggy ? 0 : IBV_SEND_FENCE);
}

PROGRAM(forwarded_read, "missing-fence")
{
	connect_ends((struct shape){});
	memset(b.one, 'x', SIZE);
	ibv_post_send(a.qp, request(IBV_WR_RDMA_READ, a.one, b.one, 0), &bad_send);
	/* named: forwarded_read */
	ibv_post_send(a.qp, request(IBV_WR_RDMA_WRITE, a.one, b.two, fence()), &bad_send);
	return completes(&a, 1) && is_all(b.two, 'x');
}

PROGRAM(read_then_reset, "missing-fence")
{
	connect_ends((struct shape){});
	memset(b.one, 'x', SIZE);
	ibv_post_send(a.qp, request(IBV_WR_RDMA_READ, a.one, b.one, 0), &bad_send);
	/* named: read_then_reset */
	ibv_post_send(a.qp, request(IBV_WR_RDMA_WRITE, a.two, b.one, fence()), &bad_send);
	return completes(&a, 1) && is_all(a.one, 'x');
}
