// SPDX-License-Identifier: GPL-2.0
/*
 * The files with a row for each QP. The position in one is a QP number, so each
 * read takes up where the last left off, in linear time, whatever has come or
 * gone meanwhile. One QP is held at a time, and none between reads.
 */
#include "base/trace.h"
#include "diag/debugfs.h"
#include "diag/qp_report.h"

struct qp_table {
	void (*heading)(struct seq_file *m);
	void (*row)(struct seq_file *m, const struct dca_qp *qp);
};

struct qp_reader {
	const struct qp_table *table;
	struct dca_scope scope;
};

static void *qp_start(struct seq_file *m, loff_t *pos)
{
	struct qp_reader *reader = m->private;
	unsigned long qpn = *pos;
	struct dca_qp *qp;

	if (!*pos)
		return SEQ_START_TOKEN;

	qp = dca_table_get_next(reader->scope.dev, DCA_TABLE_QP, &qpn);
	if (qp)
		*pos = qpn;
	return qp;
}

static void qp_stop(struct seq_file *m, void *qp)
{
	if (qp && qp != SEQ_START_TOKEN)
		dca_qp_put(qp);
}

static void *qp_next(struct seq_file *m, void *qp, loff_t *pos)
{
	qp_stop(m, qp);
	cond_resched();
	++*pos;
	return qp_start(m, pos);
}

static int qp_show(struct seq_file *m, void *item)
{
	struct qp_reader *reader = m->private;
	const struct dca_qp *qp = item;

	if (item == SEQ_START_TOKEN)
		reader->table->heading(m);
	else if (!reader->scope.pool || reader->scope.pool == qp->pool)
		reader->table->row(m, qp);
	return 0;
}

static const struct seq_operations qp_seq_ops = {
	.start = qp_start,
	.next = qp_next,
	.stop = qp_stop,
	.show = qp_show,
};

static int open_table(struct file *file, const struct qp_table *table, struct dca_scope scope)
{
	struct qp_reader *reader = __seq_open_private(file, &qp_seq_ops, sizeof(*reader));

	if (!reader)
		return -ENOMEM;

	reader->table = table;
	reader->scope = scope;
	return 0;
}

#define DEFINE_QP_FILE(name, scope)                                                  \
	static int name##_open(struct inode *inode, struct file *file)               \
	{                                                                            \
		static const struct qp_table table = { name##_heading, name##_row }; \
		return open_table(file, &table, scope(inode->i_private));            \
	}                                                                            \
	const struct file_operations dca_##name##_fops = {                           \
		.owner = THIS_MODULE,                                                \
		.open = name##_open,                                                 \
		.read = seq_read,                                                    \
		.llseek = seq_lseek,                                                 \
		.release = seq_release_private,                                      \
	}

static struct dca_scope whole_device(struct dca_device *dev)
{
	return (struct dca_scope){ .dev = dev };
}

static struct dca_scope one_process(const struct dca_scope *scope)
{
	return *scope;
}

static void qps_heading(struct seq_file *m)
{
	seq_printf(m, "%-10s %-10s %-10s %s\n", "QPN", "Size(kB)", "PID", "State");
}

static void qps_row(struct seq_file *m, const struct dca_qp *qp)
{
	char state[DCA_ATTACHMENT_LEN];

	seq_printf(m, "%-10u %-10zu ", qp->ibqp.qp_num,
		   (dca_ring_size(qp->sq) + dca_ring_size(qp->rq)) / SZ_1K);
	dca_debugfs_put_owner(m, qp->pool);
	seq_printf(m, " %s\n", dca_qp_attachment(qp, state));
}

DEFINE_QP_FILE(qps, whole_device);

static void held_heading(struct seq_file *m)
{
	seq_printf(m, "%-10s %-10s %-10s %-10s %-10s\n", "QPN", "Total(kB)", "SQ(kB)", "SGE(kB)",
		   "RQ(kB)");
}

/* hns has an area for SGEs beside its rings. rxe's format has none. */
static void held_row(struct seq_file *m, const struct dca_qp *qp)
{
	unsigned long sq = dca_ring_held(qp->sq) * (PAGE_SIZE / SZ_1K);
	unsigned long rq = dca_ring_held(qp->rq) * (PAGE_SIZE / SZ_1K);

	if (sq + rq)
		seq_printf(m, "%-10u %-10lu %-10lu %-10u %-10lu\n", qp->ibqp.qp_num, sq + rq, sq, 0,
			   rq);
}

DEFINE_QP_FILE(held, one_process);

/* Netlink has the same, but ib_core takes quadratic time to list QPs there. */
static void qp_states_heading(struct seq_file *m)
{
	seq_printf(m, "%-10s %-10s %-5s %-6s %-10s %s\n", "QPN", "PID", "Type", "State", "Peer",
		   "MTU");
}

static void qp_states_row(struct seq_file *m, const struct dca_qp *qp)
{
#define NAMED(prefix, word) [prefix##word] = #word,
	static const char *const types[] = { DCA_QP_TYPE_WORDS(NAMED) };
	static const char *const states[] = { DCA_STATE_WORDS(NAMED) };

	seq_printf(m, "%-10u ", qp->ibqp.qp_num);
	dca_debugfs_put_owner(m, qp->pool);
	seq_printf(m, " %-5s %-6s %-10u %u\n", types[qp->ibqp.qp_type], states[dca_qp_state(qp)],
		   READ_ONCE(qp->attr.dest_qpn), READ_ONCE(qp->attr.mtu));
}

DEFINE_QP_FILE(qp_states, whole_device);

static void qp_counters_heading(struct seq_file *m)
{
	int i;

	seq_printf(m, "%-10s %-10s", "QPN", "PID");
	for (i = 0; i < DCA_NR_QP_COUNTERS; i++)
		seq_printf(m, " %11s", dca_qp_counter_names[i]);
	seq_putc(m, '\n');
}

static void qp_counters_row(struct seq_file *m, const struct dca_qp *qp)
{
	u64 values[DCA_NR_QP_COUNTERS];
	int i;

	dca_qp_counters(qp, values);
	seq_printf(m, "%-10u ", qp->ibqp.qp_num);
	dca_debugfs_put_owner(m, qp->pool);
	for (i = 0; i < DCA_NR_QP_COUNTERS; i++)
		seq_printf(m, " %11llu", values[i]);
	seq_putc(m, '\n');
}

DEFINE_QP_FILE(qp_counters, whole_device);
