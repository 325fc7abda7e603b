// SPDX-License-Identifier: GPL-2.0
#include <linux/random.h>
#include <linux/siphash.h>

#include "diag/conceal.h"
#include "pool/pool.h"

static siphash_key_t secret __read_mostly;

void dca_conceal_init(void)
{
	get_random_bytes(&secret, sizeof(secret));
}

/*
 * A wr_id or an address, fit to be shown. A kernel user's are kernel addresses,
 * so they are hashed: equal ones still match, and say nothing else.
 */
u64 dca_conceal(const struct dca_pool *owner, u64 value)
{
	if (!value || !dca_pool_is_kernel(owner))
		return value;
	return (u32)siphash_1u64(value, &secret);
}
