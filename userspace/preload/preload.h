/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The library that "rdma-dca-stat run" preloads. It judges no misuse. It tells the module
 * what no driver is shown (kmod/strict/abi.h), and passes every call on. It is C,
 * so that it brings no C++ runtime into a program that has its own.
 */
#ifndef DCA_PRELOAD_H
#define DCA_PRELOAD_H

#include <dlfcn.h>
#include <infiniband/verbs.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdlib.h>

#include "strict/abi.h"

#define EXPORT __attribute__((visibility("default")))
#define THREAD_LOCAL __thread __attribute__((tls_model("initial-exec")))

/* The function that ours stands in for. */
#define REAL(name) ({							\
	static void *_Atomic found;					\
									\
	(__typeof__(&(name)))(found ?: (found = find_real(#name)));	\
})

/* A context of a dca device. @sites maps hashes of stacks to the module's numbers. */
struct attachment {
	_Atomic(struct ibv_context *) context;
	atomic_uint_least64_t *sites;

	int fd;
	bool strict;
	bool exact;
	struct dca_caps caps;
};

/* attach.c */
void *find_real(const char *name);
struct attachment *attachment_of(const struct ibv_context *context);
struct attachment *next_attachment(struct attachment *after);
int tell(const struct attachment *to, unsigned long command, const void *args);

/* sites.c */
uint32_t call_site(struct attachment *attachment);
atomic_uint_least64_t *create_site_table(void);

/* objects.c */
void wrap_object_ops(struct ibv_context *context);

/* refusals.c. Each says why a verb failed with @error, if the driver was not called. */
struct dca_abi_refusal explain_error(int error);
struct dca_abi_refusal explain_ah(struct ibv_context *context, const struct ibv_ah_attr *attr,
				  int error);
struct dca_abi_refusal explain_mr(const void *addr, uint64_t iova, unsigned int access, int error);
struct dca_abi_refusal explain_cq(const struct ibv_context *context, uint32_t vector, int error);
struct dca_abi_refusal explain_qp(const struct ibv_qp_init_attr_ex *attr, int error);
struct dca_abi_refusal explain_move(const struct ibv_qp *qp, const struct ibv_qp_attr *attr,
				    int mask, int error);

/* posts.c */
void wrap_post_ops(struct ibv_context *context);
void wrap_extended_cq(struct ibv_cq_ex *cq);
uint32_t announce_send(struct ibv_qp *qp);
void note_opcode(enum ibv_wr_opcode opcode);
bool process_has_read(void);
void unlock_sends(void *qp);
void look_for_results(bool all);
bool thread_has_polled(void);

/* batches.c */
void wrap_extended_qp(struct ibv_qp_ex *qp);

/* A doorbell is a cancellation point, at which the provider holds no lock, and we do. */
#define THEN_UNLOCK(qp, statement) do {			\
	pthread_cleanup_push(unlock_sends, qp);		\
	statement;					\
	pthread_cleanup_pop(true);			\
} while (0)

#endif /* DCA_PRELOAD_H */
