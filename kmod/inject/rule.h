/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The armed rules. They belong to the module and not to a device, so that they
 * can name what does not exist yet, and tell of a device that they removed.
 */
#ifndef DCA_INJECT_RULE_H
#define DCA_INJECT_RULE_H

#include "base/intercept.h"
#include "inject/kinds.h"
#include "transport/qp.h"

#define DCA_MAX_RULES 256
#define DCA_RULE_HITS 64
#define DCA_CERTAIN 1000000000

/**
 * struct dca_terms - what a rule says; a selector that is zero or empty takes all
 * @kind: the fault
 * @dev: selects by device
 * @comm: selects by the name of the process
 * @pid: selects by process
 * @qpn: selects by QP
 * @object: selects what alloc-fail refuses
 * @opcode: selects by the request's operation, as dca_opcode_name() gives it
 * @wr_id: selects by the request's, if @has_wr_id
 * @has_wr_id: since 0 is one like any other
 * @nth: the first match that may fire; 0 is like 1, but see dca_inject_at_once()
 * @count: how often it fires; 0 for no limit
 * @chance: of a match firing, out of DCA_CERTAIN; 0 leaves nothing to chance
 * @seed: with the number of a match, decides whether it fires
 * @ms: how long a delay or an outage lasts
 */
struct dca_terms {
	enum dca_injection kind;
	char dev[IB_DEVICE_NAME_MAX];
	char comm[TASK_COMM_LEN];
	pid_t pid;
	u32 qpn;
	enum dca_object object;
	const char *opcode;
	u64 wr_id;
	bool has_wr_id;
	u64 nth;
	u64 count;
	u32 chance;
	u64 seed;
	u32 ms;
};

/* One firing. @time is in nanoseconds since 1970. */
struct dca_hit {
	u64 match;
	u64 time;
	pid_t pid;
	u32 qpn;
	u32 psn;
	enum dca_object object;
	char dev[IB_DEVICE_NAME_MAX];
	char comm[TASK_COMM_LEN];
};

/* @hits is a ring of the latest firings. */
struct dca_rule {
	struct list_head link;
	u32 id;
	struct dca_terms terms;
	u64 matches;
	u64 fired;
	struct dca_hit hits[DCA_RULE_HITS];
};

/**
 * struct dca_candidate - something that a rule may match
 * @pool: whose it is, and on which device
 * @qp: the QP that it happens to, or NULL
 * @counted: the other end of the same packet, if the rules that select it have had their turn
 * @requester: the QP whose request it is, if that is ours and its lock is held
 * @psn: the packet, where there is one
 * @object: for alloc-fail, what is being made
 * @only: the one rule that it is offered to, or 0
 * @whole_device: it concerns the device, and no QP or process
 */
struct dca_candidate {
	const struct dca_pool *pool;
	const struct dca_qp *qp;
	const struct dca_qp *counted;
	const struct dca_qp *requester;
	u32 psn;
	enum dca_object object;
	u32 only;
	bool whole_device;
};

/* @rule is 0 if none fired. */
struct dca_firing {
	u32 rule;
	u32 ms;
};

/* rule.c */
int dca_rule_arm(const struct dca_terms *terms);
int dca_rule_clear(u32 id);
void dca_rules_visit(void (*visit)(const struct dca_rule *rule, void *arg), void *arg);
void dca_rules_stop(void);

bool dca_rules_armed(enum dca_injection kind);
bool dca_rules_select(enum dca_injection kind, const struct dca_qp *qp);
struct dca_firing dca_rules_offer(enum dca_injection kind, const struct dca_candidate *candidate);
u32 dca_rules_offer_ends(enum dca_injection kind, const struct dca_qp *qp,
			 const struct dca_qp *peer, const struct dca_qp *requester, u32 psn);

/* parse.c */
const char *dca_terms_parse(struct dca_terms *terms, char *text);

/* packets.c */
void dca_inject_mark(struct dca_qp *qp, u32 rule, u32 psn, u8 status);

/* operations.c */
void dca_inject_at_once(u32 id, const struct dca_terms *terms);

static inline bool dca_terms_select_owner(const struct dca_terms *terms)
{
	return terms->comm[0] || terms->pid || terms->qpn;
}

static inline bool dca_terms_select_request(const struct dca_terms *terms)
{
	return terms->opcode || terms->has_wr_id;
}

static inline bool dca_rule_is_spent(const struct dca_rule *rule)
{
	return rule->terms.count && rule->fired == rule->terms.count;
}

#endif /* DCA_INJECT_RULE_H */
