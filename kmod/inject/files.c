// SPDX-License-Identifier: GPL-2.0
/*
 * The files under rdma_dca_test/, which outlive any device. A line in a text
 * file is a word, then terms of the form key=value.
 */
#include <linux/debugfs.h>
#include <linux/seq_file.h>

#include "diag/capture.h"
#include "diag/connections.h"
#include "diag/debugfs.h"
#include "diag/history.h"
#include "diag/notes.h"
#include "inject/files.h"
#include "inject/outage.h"
#include "inject/rule.h"
#include "strict/files.h"

static struct dentry *root;

static void put_object(struct seq_file *m, enum dca_object object)
{
	if (object != DCA_OBJECT_ANY)
		dca_put_name(m, "object", dca_object_names[object]);
}

static void put_hit(struct seq_file *m, const struct dca_hit *hit)
{
	seq_printf(m, "hit match=%llu time=%llu pid=%d qp=%u psn=%u", hit->match, hit->time,
		   hit->pid, hit->qpn, hit->psn);
	dca_put_name(m, "dev", hit->dev);
	dca_put_name(m, "comm", hit->comm);
	put_object(m, hit->object);
	seq_putc(m, '\n');
}

static void put_rule(const struct dca_rule *rule, void *arg)
{
	const struct dca_terms *terms = &rule->terms;
	struct seq_file *m = arg;
	u64 i;

	seq_printf(m, "rule id=%u fault=%s pid=%d qp=%u", rule->id,
		   dca_injection_names[terms->kind], terms->pid, terms->qpn);
	dca_put_name(m, "dev", terms->dev);
	dca_put_name(m, "comm", terms->comm);
	put_object(m, terms->object);
	if (terms->opcode)
		dca_put_name(m, "opcode", terms->opcode);
	if (terms->has_wr_id)
		seq_printf(m, " wr_id=%llu", terms->wr_id);
	seq_printf(m, " nth=%llu count=%llu chance=%u seed=%llu ms=%u matches=%llu fired=%llu\n",
		   terms->nth, terms->count, terms->chance, terms->seed, terms->ms, rule->matches,
		   rule->fired);

	for (i = rule->fired - min_t(u64, rule->fired, DCA_RULE_HITS); i < rule->fired; i++)
		put_hit(m, &rule->hits[i % DCA_RULE_HITS]);
}

static int rules_show(struct seq_file *m, void *unused)
{
	seq_printf(m, "hooks enabled=%d\n", static_key_enabled(&dca_intercept_key));
	dca_rules_visit(put_rule, m);
	return 0;
}
DEFINE_SHOW_ATTRIBUTE(rules);

/* Each of these two returns NULL, or why it has done nothing. */
static const char *arm(char *text, int *id)
{
	struct dca_terms terms;
	const char *complaint = dca_terms_parse(&terms, text);

	if (complaint)
		return complaint;

	*id = dca_rule_arm(&terms);
	if (*id < 0)
		return *id == -ENOSPC ? "there are " __stringify(DCA_MAX_RULES) " rules already" :
					"there is no memory for it";
	dca_inject_at_once(*id, &terms);
	return NULL;
}

static const char *clear(const char *text, int *id)
{
	if (text && (kstrtoint(text, 10, id) || *id < 1))
		return "a rule's number is from 1 up";
	if (dca_rule_clear(*id))
		return "there is no rule with that number";
	dca_outages_end(*id);
	return NULL;
}

/*
 * Takes "arm RULE", "clear" or "clear NUMBER", once for each open. Reading then
 * gives the rule's number, or if the write failed with EINVAL the reason.
 */
static ssize_t control_write(struct file *file, const char __user *buf, size_t count, loff_t *pos)
{
	const char *complaint = "a command is arm or clear";
	char *page, *text, *command;
	int id = 0;

	if (!capable(CAP_SYS_ADMIN))
		return -EPERM;

	page = simple_transaction_get(file, buf, count);
	if (IS_ERR(page))
		return PTR_ERR(page);

	text = strlen(page) == count ? strim(page) : NULL;
	command = strsep(&text, " ");
	if (command && text && !strcmp(command, "arm"))
		complaint = arm(text, &id);
	else if (command && !strcmp(command, "clear"))
		complaint = clear(text, &id);

	simple_transaction_set(file, complaint ? sprintf(page, "%s\n", complaint) :
						 sprintf(page, "%d\n", id));
	return complaint ? -EINVAL : count;
}

static const struct file_operations control_fops = {
	.owner = THIS_MODULE,
	.write = control_write,
	.read = simple_transaction_read,
	.release = simple_transaction_release,
};

int dca_inject_init(void)
{
	root = debugfs_create_dir(KBUILD_MODNAME "_test", NULL);
	debugfs_create_file("control", 0600, root, NULL, &control_fops);
	debugfs_create_file("rules", 0444, root, NULL, &rules_fops);
	debugfs_create_file("processes", 0444, root, NULL, &dca_processes_fops);
	debugfs_create_file("descendants", 0400, root, NULL, &dca_descendants_fops);
	debugfs_create_file("notes", 0400, root, NULL, &dca_notes_fops);
	debugfs_create_file("connections", 0444, root, NULL, &dca_connections_fops);
	debugfs_create_file("session", 0200, root, NULL, &dca_session_fops);
	debugfs_create_file("capture", 0600, root, NULL, &dca_capture_fops);
	return 0;
}

/* The devices have gone, and with them every pool and whatever could fire a rule. */
void dca_inject_exit(void)
{
	debugfs_remove(root);
	dca_rules_stop();
}
