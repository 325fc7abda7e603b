// SPDX-License-Identifier: GPL-2.0
#include <linux/siphash.h>

#include "inject/rule.h"
#include "inject/trace.h"
#include "wire/psn.h"

#define INJECTION_NAME(id, name) name,
const char *const dca_injection_names[DCA_NR_INJECTIONS] = { DCA_INJECTIONS(INJECTION_NAME) };

/* Guards the key and @last_id. Changing the list takes both locks, reading it either. */
static DEFINE_MUTEX(change_lock);
static u32 last_id;

/* Guards each rule's counts, and the rest. Irq-safe; nests inside everything. */
static DEFINE_SPINLOCK(rules_lock);
static LIST_HEAD(rules);
static unsigned int nr_rules;
static unsigned long armed_kinds;

/* Keeps the hooks on after a rule is spent, until its delay or outage is over. */
static u64 busy_until;

static void settle_work_fn(struct work_struct *work);
static DECLARE_DELAYED_WORK(settle_work, settle_work_fn);

static void update_armed_kinds(void)
{
	unsigned long kinds = 0;
	struct dca_rule *rule;

	lockdep_assert_held(&rules_lock);

	list_for_each_entry(rule, &rules, link)
		if (!dca_rule_is_spent(rule))
			kinds |= BIT(rule->terms.kind);
	WRITE_ONCE(armed_kinds, kinds);
}

/* Patches the hooks in or out, as the rules now need. */
static void settle(void)
{
	s64 busy;
	bool armed;

	lockdep_assert_held(&change_lock);

	spin_lock_irq(&rules_lock);
	update_armed_kinds();
	armed = armed_kinds;
	busy = nr_rules ? busy_until - get_jiffies_64() : 0;
	spin_unlock_irq(&rules_lock);

	if (armed)
		static_branch_enable(&dca_intercept_key);
	else if (busy > 0)
		mod_delayed_work(system_dfl_wq, &settle_work, busy);
	else
		static_branch_disable(&dca_intercept_key);
}

static void settle_work_fn(struct work_struct *work)
{
	mutex_lock(&change_lock);
	settle();
	mutex_unlock(&change_lock);
}

/* Returns the new rule's number, or an error. */
int dca_rule_arm(const struct dca_terms *terms)
{
	struct dca_rule *rule = kzalloc(sizeof(*rule), GFP_KERNEL);
	int id = -ENOSPC;

	if (!rule)
		return -ENOMEM;
	rule->terms = *terms;

	mutex_lock(&change_lock);
	if (nr_rules < DCA_MAX_RULES && last_id < INT_MAX) {
		id = ++last_id;
		rule->id = id;
		spin_lock_irq(&rules_lock);
		list_add_tail(&rule->link, &rules);
		nr_rules++;
		spin_unlock_irq(&rules_lock);
		settle();
	} else {
		kfree(rule);
	}
	mutex_unlock(&change_lock);
	return id;
}

/* Removes one rule, or with 0 all of them. */
int dca_rule_clear(u32 id)
{
	struct dca_rule *rule, *next;
	int err = id ? -ENOENT : 0;

	mutex_lock(&change_lock);
	spin_lock_irq(&rules_lock);
	list_for_each_entry_safe(rule, next, &rules, link) {
		if (id && rule->id != id)
			continue;
		list_del(&rule->link);
		nr_rules--;
		kfree(rule);
		err = 0;
	}
	if (!nr_rules)
		busy_until = 0;
	spin_unlock_irq(&rules_lock);
	settle();
	mutex_unlock(&change_lock);
	return err;
}

/* With no rule left, nothing queues the work again. */
void dca_rules_stop(void)
{
	dca_rule_clear(0);
	cancel_delayed_work_sync(&settle_work);
}

/* Calls @visit, which may not sleep, for each rule in turn. */
void dca_rules_visit(void (*visit)(const struct dca_rule *rule, void *arg), void *arg)
{
	struct dca_rule *rule;

	mutex_lock(&change_lock);
	list_for_each_entry(rule, &rules, link) {
		spin_lock_irq(&rules_lock);
		visit(rule, arg);
		spin_unlock_irq(&rules_lock);
	}
	mutex_unlock(&change_lock);
}

bool dca_rules_armed(enum dca_injection kind)
{
	return READ_ONCE(armed_kinds) & BIT(kind);
}

static bool is_on_device(const struct dca_terms *terms, const struct dca_pool *pool)
{
	return !terms->dev[0] || !strcmp(terms->dev, pool->account->name);
}

/*
 * A rule selects the kernel's objects only if it names their owner, and QP 1 only by
 * its number: every rdma_cm connection depends on that QP, and nothing resets it.
 */
static bool selects(const struct dca_terms *terms, const struct dca_pool *pool,
		    const struct dca_qp *qp)
{
	const u32 qpn = qp ? qp->ibqp.qp_num : 0;

	if (dca_pool_is_kernel(pool) && !dca_terms_select_owner(terms))
		return false;
	if (terms->qpn ? terms->qpn != qpn : qpn == DCA_GSI_QPN)
		return false;
	if (terms->pid && terms->pid != pool->pid)
		return false;
	return is_on_device(terms, pool) && (!terms->comm[0] || !strcmp(terms->comm, pool->comm));
}

static bool is_live(const struct dca_rule *rule, enum dca_injection kind)
{
	return rule->terms.kind == kind && !dca_rule_is_spent(rule);
}

/* Whether a rule could yet fire on @qp. This is not a match. */
bool dca_rules_select(enum dca_injection kind, const struct dca_qp *qp)
{
	struct dca_rule *rule;
	unsigned long flags;
	bool found = false;

	if (!dca_rules_armed(kind))
		return false;

	spin_lock_irqsave(&rules_lock, flags);
	list_for_each_entry(rule, &rules, link)
		found |= is_live(rule, kind) && selects(&rule->terms, qp->pool, qp);
	spin_unlock_irqrestore(&rules_lock, flags);
	return found;
}

static bool selects_request(const struct dca_terms *terms, const struct dca_candidate *candidate)
{
	const struct dca_send_wqe *wqe;

	if (!candidate->requester)
		return false;

	/* A bind or an invalidation has no PSN of its own, and is offered before it starts. */
	list_for_each_entry(wqe, &candidate->requester->req.wqes, link)
		if (!wqe->started || dca_psn_before(candidate->psn, wqe->end_psn))
			break;
	return !list_entry_is_head(wqe, &candidate->requester->req.wqes, link) &&
	       (!terms->opcode || terms->opcode == dca_opcode_name(wqe->wr.opcode)) &&
	       (!terms->has_wr_id || terms->wr_id == wqe->wr.wr_id);
}

static bool matches(const struct dca_rule *rule, const struct dca_candidate *candidate)
{
	const struct dca_qp *counted = candidate->counted;
	const struct dca_terms *terms = &rule->terms;

	if (candidate->only && candidate->only != rule->id)
		return false;
	if (candidate->whole_device)
		return is_on_device(terms, candidate->pool);
	if (terms->object != DCA_OBJECT_ANY && terms->object != candidate->object)
		return false;
	if (dca_terms_select_request(terms) && !selects_request(terms, candidate))
		return false;
	if (counted && selects(terms, counted->pool, counted))
		return false;
	return selects(terms, candidate->pool, candidate->qp);
}

/* Uses a hash of the match's number, so that no match's outcome depends on another's. */
static bool is_due(const struct dca_rule *rule)
{
	const struct dca_terms *terms = &rule->terms;
	const siphash_key_t key = { { terms->seed } };

	if (rule->matches < terms->nth)
		return false;
	return !terms->chance ||
	       reciprocal_scale(siphash_1u64(rule->matches, &key), DCA_CERTAIN) < terms->chance;
}

static struct dca_firing fire(struct dca_rule *rule, const struct dca_candidate *candidate)
{
	struct dca_hit *hit = &rule->hits[rule->fired++ % DCA_RULE_HITS];
	const struct dca_pool *pool = candidate->pool;
	const struct dca_terms *terms = &rule->terms;

	lockdep_assert_held(&rules_lock);

	*hit = (struct dca_hit){
		.match = rule->matches,
		.time = ktime_get_real_ns(),
		.pid = pool->pid,
		.qpn = candidate->qp ? candidate->qp->ibqp.qp_num : 0,
		.psn = candidate->psn,
		.object = terms->kind == DCA_INJECT_ALLOC_FAIL ? candidate->object : DCA_OBJECT_ANY,
	};
	strscpy(hit->dev, pool->account->name, sizeof(hit->dev));
	if (!candidate->whole_device)
		strscpy(hit->comm, pool->comm, sizeof(hit->comm));
	trace_dca_inject(pool, hit->qpn, rule->id, terms->kind, hit->match);

	busy_until = max(busy_until, get_jiffies_64() + msecs_to_jiffies(terms->ms) + HZ);
	if (dca_rule_is_spent(rule)) {
		update_armed_kinds();
		mod_delayed_work(system_dfl_wq, &settle_work, 0);
	}
	return (struct dca_firing){ rule->id, terms->ms };
}

/* Every rule that matches counts it, and the oldest that is due fires. Any context. */
struct dca_firing dca_rules_offer(enum dca_injection kind, const struct dca_candidate *candidate)
{
	struct dca_firing firing = {};
	struct dca_rule *rule;
	unsigned long flags;

	if (!dca_rules_armed(kind))
		return firing;

	spin_lock_irqsave(&rules_lock, flags);
	list_for_each_entry(rule, &rules, link) {
		if (!is_live(rule, kind) || !matches(rule, candidate))
			continue;
		rule->matches++;
		if (!firing.rule && is_due(rule))
			firing = fire(rule, candidate);
	}
	spin_unlock_irqrestore(&rules_lock, flags);
	return firing;
}

/*
 * Offers a packet, once, to the rules that select either end of it. @peer is
 * NULL unless it is local. Returns the rule that fired, or 0.
 */
u32 dca_rules_offer_ends(enum dca_injection kind, const struct dca_qp *qp,
			 const struct dca_qp *peer, const struct dca_qp *requester, u32 psn)
{
	struct dca_candidate candidate = { qp->pool, qp, .requester = requester, .psn = psn };
	u32 rule = dca_rules_offer(kind, &candidate).rule;

	if (rule || !peer)
		return rule;

	candidate.pool = peer->pool;
	candidate.qp = peer;
	candidate.counted = qp;
	return dca_rules_offer(kind, &candidate).rule;
}
