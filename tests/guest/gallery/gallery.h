/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Small programs that each have one bug, unless they run as their correct twin. The line
 * that strict mode must name follows the comment "named: PROGRAM". A program returns whether
 * it happened to work.
 */
#ifndef GALLERY_H
#define GALLERY_H

#include <infiniband/verbs.h>
#include <stdbool.h>
#include <string.h>

#define SIZE 4096
#define QKEY 0x1234

/* A QP with a CQ of its own, and three buffers of SIZE in one MR. */
struct end {
	struct ibv_comp_channel *channel;
	struct ibv_cq *cq;
	struct ibv_qp *qp;
	struct ibv_mr *mr;
	char *one, *two, *three;
};

/* Zero stands for a roomy value. With @extended, QPs and CQs are also their "_ex" kinds. */
struct shape {
	enum ibv_qp_type type;
	uint32_t send_wr, recv_wr, cqe;
	uint32_t sge, inline_data;
	uint8_t dest_rd_atomic;
	enum ibv_mtu mtu;
	bool extended;
	struct ibv_srq *srq;
};

struct program {
	const char *name;
	const char *kind;
	bool (*run)(void);
};

#define PROGRAM(function, kind)							\
	static bool function(void);						\
	static void __attribute__((constructor)) add_##function(void)		\
	{									\
		add_program((struct program){ #function, kind, function });	\
	}									\
	static bool function(void)

void add_program(struct program program);

extern bool buggy;
extern struct end a, b;
extern struct ibv_pd *pd;
extern struct ibv_ah_attr address;
extern struct ibv_ah *ah;
extern struct ibv_send_wr *bad_send;
extern struct ibv_recv_wr *bad_recv;

/* rig.c */
void open_device(const char *name, int gid_index);
void create_ends(struct shape shape);
void ready_to_receive(struct shape shape);
void ready_to_send(void);
void connect_ends(struct shape shape);
struct ibv_mr *register_memory(void *memory);

/* A request of @a's from @local to @remote, which is @b's. Valid for a few more calls. */
struct ibv_send_wr *request(enum ibv_wr_opcode opcode, void *local, void *remote,
			    unsigned int flags);
struct ibv_recv_wr *receive(void *buffer, uint32_t length);

/* Each gives up in the end. */
bool completes(struct end *end, int count);
bool wakes(struct end *end);

static inline bool is_all(const char *buffer, char value)
{
	return buffer[0] == value && !memcmp(buffer, buffer + 1, SIZE - 1);
}

#endif /* GALLERY_H */
