// SPDX-License-Identifier: GPL-2.0
/* A rule as text: the fault, then words of the form key=value. Names may have \ooo escapes. */
#include <linux/pid.h>
#include <linux/string_helpers.h>
#include <rdma/ib_mad.h>

#include "diag/history.h"
#include "inject/rule.h"

#define LONGEST_MS 3600000

enum term { DEV, COMM, OBJECT, OPCODE, WR_ID, PID, QP, NTH, COUNT, CHANCE, SEED, MS, NR_TERMS };

static const struct {
	const char *name;
	u64 least;
	u64 most;
	const char *complaint;
} syntax[NR_TERMS] = {
	[DEV] = { "dev", .complaint = "a device's name has 1 to 63 bytes" },
	[COMM] = { "comm", .complaint = "a process's name has 1 to 15 bytes" },
	[OBJECT] = { "object", .complaint = "an object is pd, cq, qp, srq, mr, mw or ah" },
	[OPCODE] = { "opcode", .complaint = "an opcode is a send request's, such as RDMA_WRITE" },
	[WR_ID] = { "wr_id", 0, U64_MAX, "a wr_id is a number of 64 bits" },
	[PID] = { "pid", 1, INT_MAX, "there is no process with that PID" },
	[QP] = { "qp", 1, IB_QPN_MASK - 1, "a QP number is from 1 to 16777214" },
	[NTH] = { "nth", 1, U64_MAX, "nth is a number from 1 up" },
	[COUNT] = { "count", 0, U64_MAX, "a count is a number, or 0 for no limit" },
	[CHANCE] = { "chance", 1, DCA_CERTAIN, "a chance is from 1 to 1000000000 in a billion" },
	[SEED] = { "seed", 0, U64_MAX, "a seed is a number of 64 bits" },
	[MS] = { "ms", 1, LONGEST_MS, "a duration is from 1 ms to an hour" },
};

static bool set_name(char *name, size_t size, char *value)
{
	string_unescape_inplace(value, UNESCAPE_OCTAL);
	return strscpy(name, value, size) > 0;
}

/* The writer may be in a PID namespace, and may have named a thread. Returns 0 for none. */
static pid_t find_process(pid_t nr)
{
	struct task_struct *task;
	pid_t pid;

	rcu_read_lock();
	task = pid_task(find_vpid(nr), PIDTYPE_PID);
	pid = task ? task_tgid_nr(task) : 0;
	rcu_read_unlock();
	return pid;
}

static bool set_number(struct dca_terms *terms, enum term term, const char *value)
{
	u64 number;

	if (kstrtou64(value, 10, &number) || number < syntax[term].least ||
	    number > syntax[term].most)
		return false;

	switch (term) {
	case PID:
		terms->pid = find_process(number);
		return terms->pid;
	case WR_ID:
		terms->wr_id = number;
		terms->has_wr_id = true;
		break;
	case QP:
		terms->qpn = number;
		break;
	case NTH:
		terms->nth = number;
		break;
	case COUNT:
		terms->count = number;
		break;
	case CHANCE:
		terms->chance = number;
		break;
	case SEED:
		terms->seed = number;
		break;
	default:
		terms->ms = number;
	}
	return true;
}

static bool set_value(struct dca_terms *terms, enum term term, char *value)
{
	int object, opcode;

	switch (term) {
	case DEV:
		return set_name(terms->dev, sizeof(terms->dev), value);
	case COMM:
		return set_name(terms->comm, sizeof(terms->comm), value);
	case OBJECT:
		object = match_string(dca_object_names, DCA_NR_OBJECTS, value);
		terms->object = object;
		return object >= 0;
	case OPCODE:
		for (opcode = 0; opcode <= IB_WR_REG_MR && !terms->opcode; opcode++)
			if (!strcmp(value, dca_opcode_name(opcode)))
				terms->opcode = dca_opcode_name(opcode);
		return terms->opcode;
	default:
		return set_number(terms, term, value);
	}
}

static const char *parse_word(struct dca_terms *terms, char *word, unsigned long *given)
{
	const char *name = strsep(&word, "=");
	enum term term = 0;

	while (term < NR_TERMS && strcmp(name, syntax[term].name))
		term++;
	if (term == NR_TERMS || !word)
		return "a term is dev, comm, pid, qp, object, opcode, wr_id, nth, count, chance, seed or ms, then =";
	if (__test_and_set_bit(term, given))
		return "a term is given twice";
	return set_value(terms, term, word) ? NULL : syntax[term].complaint;
}

static const char *check(const struct dca_terms *terms, unsigned long given)
{
	const bool lasts = terms->kind == DCA_INJECT_DELAY || terms->kind == DCA_INJECT_PORT_DOWN;

	if (lasts && !terms->ms)
		return "delay and port-down need a duration";
	if (!lasts && terms->ms)
		return "only delay and port-down have a duration";
	if (given & BIT(SEED) && !terms->chance)
		return "a seed needs a probability";
	if (given & BIT(OBJECT) && terms->kind != DCA_INJECT_ALLOC_FAIL)
		return "only alloc-fail selects a kind of object";
	if (terms->qpn && terms->kind == DCA_INJECT_ALLOC_FAIL)
		return "alloc-fail cannot select a QP, which has no number until it exists";
	if (dca_terms_select_request(terms) &&
	    (terms->kind == DCA_INJECT_ALLOC_FAIL || terms->kind == DCA_INJECT_CQ_OVERRUN))
		return "alloc-fail and cq-overrun cannot select a request";
	if (terms->count != 1 && terms->kind == DCA_INJECT_DEVICE_REMOVE)
		return "device-remove fires once";
	return NULL;
}

/* Returns NULL, or what is wrong with @text, which is used up. */
const char *dca_terms_parse(struct dca_terms *terms, char *text)
{
	const int kind = match_string(dca_injection_names, DCA_NR_INJECTIONS, strsep(&text, " "));
	unsigned long given = 0;
	const char *complaint;
	char *word;

	if (kind < 0)
		return "there is no such fault";

	*terms = (struct dca_terms){ .kind = kind, .object = DCA_OBJECT_ANY };
	while ((word = strsep(&text, " "))) {
		complaint = *word ? parse_word(terms, word, &given) : NULL;
		if (complaint)
			return complaint;
	}

	if (!(given & BIT(COUNT)))
		terms->count = !terms->chance || kind == DCA_INJECT_DEVICE_REMOVE;
	return check(terms, given);
}
