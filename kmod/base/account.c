// SPDX-License-Identifier: GPL-2.0
#include <linux/percpu.h>
#include <linux/slab.h>

#include "base/account.h"
#include "base/params.h"

struct dca_account *dca_account_create(const char *name)
{
	struct dca_account *account = kzalloc(sizeof(*account), GFP_KERNEL);

	if (!account)
		return NULL;

	account->counters = alloc_percpu(struct dca_counters);
	if (!account->counters) {
		kfree(account);
		return NULL;
	}
	kref_init(&account->ref);
	strscpy(account->name, name, sizeof(account->name));
	return account;
}

static void account_release(struct kref *ref)
{
	struct dca_account *account = container_of(ref, struct dca_account, ref);

	free_percpu(account->counters);
	kfree(account);
}

void dca_account_put(struct dca_account *account)
{
	kref_put(&account->ref, account_release);
}

static void raise_peak(struct dca_usage *usage, long now)
{
	long peak = atomic_long_read(&usage->peak);

	while (peak < now && !atomic_long_try_cmpxchg(&usage->peak, &peak, now))
		;
}

static int admit(struct dca_account *account, enum dca_resource res, long total)
{
	long limit = dca_limit(res);

	if (!limit || total <= limit)
		return 0;

	dca_usage_refuse(account, res);
	return -ENOMEM;
}

/* Takes @amount if the limit allows it, and counts a refusal if not. */
int dca_usage_charge(struct dca_account *account, enum dca_resource res, long amount)
{
	struct dca_usage *usage = &account->usage[res];
	long now = atomic_long_read(&usage->now);
	int err;

	do {
		err = admit(account, res, now + amount);
		if (err)
			return err;
	} while (!atomic_long_try_cmpxchg(&usage->now, &now, now + amount));

	raise_peak(usage, now + amount);
	return 0;
}

/* Like dca_usage_charge(), but takes nothing. */
int dca_usage_check(struct dca_account *account, enum dca_resource res, long amount)
{
	return admit(account, res, atomic_long_read(&account->usage[res].now) + amount);
}

/* Takes @amount whatever the limit, for callers that have no way to fail. */
void dca_usage_add(struct dca_account *account, enum dca_resource res, long amount)
{
	struct dca_usage *usage = &account->usage[res];

	raise_peak(usage, atomic_long_add_return(amount, &usage->now));
}

void dca_usage_reset(struct dca_account *account)
{
	struct dca_usage *usage;

	for (usage = account->usage; usage < account->usage + DCA_NR_RESOURCES; usage++) {
		atomic_long_set(&usage->refused, 0);
		atomic_long_set(&usage->peak, 0);
		raise_peak(usage, atomic_long_read(&usage->now));
	}
}

u64 dca_count_read(const struct dca_account *account, unsigned int counter)
{
	u64 sum = 0;
	int cpu;

	for_each_possible_cpu(cpu)
		sum += READ_ONCE(per_cpu_ptr(account->counters, cpu)->value[counter]);
	return sum;
}
