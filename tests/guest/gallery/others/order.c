// SPDX-License-Identifier: GPL-2.0
/* completion-order DEVICE GID-INDEX: prints the order in which WRITEs on eight QPs end. */
#include <stdio.h>
#include <stdlib.h>

#include "../gallery.h"

#define PAIRS 8

bool buggy;

int main(int argc, char **argv)
{
	struct end senders[PAIRS], receivers[PAIRS];
	int i, left = PAIRS;
	struct ibv_wc wc;

	if (argc != 3)
		return 2;

	open_device(argv[1], atoi(argv[2]));
	for (i = 0; i < PAIRS; i++) {
		connect_ends((struct shape){});
		senders[i] = a;
		receivers[i] = b;
	}
	printf("order");
	for (i = 0; i < PAIRS; i++) {
		a = senders[i];
		b = receivers[i];
		ibv_post_send(a.qp, request(IBV_WR_RDMA_WRITE, a.one, b.one, IBV_SEND_SIGNALED),
			      &bad_send);
	}
	for (i = 0; left; i = (i + 1) % PAIRS) {
		if (ibv_poll_cq(senders[i].cq, 1, &wc) == 1) {
			printf(" %d", i);
			left--;
		}
	}
	printf("\n");
	return 0;
}
