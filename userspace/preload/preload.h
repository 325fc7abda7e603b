/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The library that "rdma-dca-stat run --strict" preloads. It judges nothing. It tells the
 * module what no system call shows (kmod/strict/abi.h), and passes every call on. It is C,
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

/* posts.c */
void wrap_post_ops(struct ibv_context *context);
void wrap_extended_qp(struct ibv_qp_ex *qp);
void wrap_extended_cq(struct ibv_cq_ex *cq);
void look_for_results(bool all);

#endif /* DCA_PRELOAD_H */
