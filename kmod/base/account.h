/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A device's counters, and its use of each resource against the limits that parameters
 * set. Ring mappings outlive a device and still change these, so they are reference
 * counted apart from it.
 */
#ifndef DCA_BASE_ACCOUNT_H
#define DCA_BASE_ACCOUNT_H

#include <linux/kref.h>
#include <rdma/ib_verbs.h>

#include "base/counters.h"

/* The rows of the "stats" file: label, limiting parameter, its default and its ceiling. */
#define DCA_RESOURCES(X)                                 \
	X(PDID, max_pd, SZ_1M, SZ_8M)                    \
	X(QID, max_qid, SZ_2M, SZ_16M)                   \
	X(SRQS, max_srq, SZ_1M, SZ_8M)                   \
	X(TPTMEM, max_mr, SZ_1M, SZ_8M)                  \
	X(PBLMEM, max_pbl_size, 0, LONG_MAX)             \
	X(RQTMEM, max_rq_size, 0, LONG_MAX)              \
	X(OCQPMEM, max_sq_size, 0, LONG_MAX)             \
	X(QP, max_qp, SZ_1M, SZ_8M)                      \
	X(CQ, max_cq, SZ_1M, SZ_8M)                      \
	X(AH, max_ah, SZ_1M, SZ_8M)                      \
	X(MCG, max_mcg, SZ_8K, SZ_64K)                   \
	X(CQMEM, max_cq_size, 0, LONG_MAX)               \
	X(PACKMEM, max_pack_size, 0, LONG_MAX)           \
	X(PINMEM, max_pin_size, 0, LONG_MAX)

#define DCA_RESOURCE_ENUM(label, ...) DCA_RES_##label,
enum dca_resource { DCA_RESOURCES(DCA_RESOURCE_ENUM) DCA_NR_RESOURCES };

struct dca_usage {
	atomic_long_t now;
	atomic_long_t peak;
	atomic_long_t refused;
};

struct dca_account {
	struct kref ref;
	char name[IB_DEVICE_NAME_MAX];
	struct dca_counters __percpu *counters;
	struct dca_usage usage[DCA_NR_RESOURCES];
};

struct dca_account *dca_account_create(const char *name);
void dca_account_put(struct dca_account *account);

int dca_usage_charge(struct dca_account *account, enum dca_resource res, long amount);
int dca_usage_check(struct dca_account *account, enum dca_resource res, long amount);
void dca_usage_add(struct dca_account *account, enum dca_resource res, long amount);
void dca_usage_reset(struct dca_account *account);

u64 dca_count_read(const struct dca_account *account, unsigned int counter);

static inline void dca_usage_sub(struct dca_account *account, enum dca_resource res, long amount)
{
	atomic_long_sub(amount, &account->usage[res].now);
}

static inline void dca_usage_refuse(struct dca_account *account, enum dca_resource res)
{
	atomic_long_inc(&account->usage[res].refused);
}

static inline void dca_count_add(struct dca_account *account, unsigned int counter, u64 amount)
{
	this_cpu_add(account->counters->value[counter], amount);
}

static inline void dca_count(struct dca_account *account, unsigned int counter)
{
	dca_count_add(account, counter, 1);
}

#endif /* DCA_BASE_ACCOUNT_H */
