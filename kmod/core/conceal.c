// SPDX-License-Identifier: GPL-2.0
#include <linux/random.h>
#include <linux/siphash.h>
#include <linux/uaccess.h>

#include "core/conceal.h"
#include "pool/pool.h"

static siphash_key_t secret __read_mostly;

void dca_conceal_init(void)
{
	get_random_bytes(&secret, sizeof(secret));
}

static u64 hash(u64 value)
{
	return (u32)siphash_1u64(value, &secret);
}

/*
 * A wr_id or an address, fit to be shown. A kernel user's are kernel addresses,
 * so they are hashed: equal ones still match, and say nothing else.
 */
u64 dca_conceal(const struct dca_pool *owner, u64 value)
{
	if (!value || !dca_pool_is_kernel(owner))
		return value;
	return hash(value);
}

/* The same for an address that may be a peer's, and so the kernel's though @owner is not. */
u64 dca_conceal_foreign(const struct dca_pool *owner, u64 addr)
{
	return addr >= TASK_SIZE_MAX ? hash(addr) : dca_conceal(owner, addr);
}
