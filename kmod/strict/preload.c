// SPDX-License-Identifier: GPL-2.0
/*
 * /dev/rdma_dca, through which the preloaded library speaks; see abi.h. Anybody may open
 * it. A file is attached to its opener's own pool, and only if that has a checker, so
 * whatever a process says there can mislead only its own findings.
 */
#include <linux/miscdevice.h>
#include <linux/nospec.h>

#include "base/observe.h"
#include "strict/abi.h"
#include "strict/checker.h"
#include "strict/files.h"

#define MAX_SITES 8192

/* The last, since a process may still have a removed device of the same name. */
static struct dca_pool *find_own_pool(const char *device)
{
	struct dca_pool *pool, *found = NULL;
	unsigned long cursor = 0;

	while ((pool = dca_pool_next(NULL, &cursor))) {
		if (pool->task == task_tgid(current) && pool->checker &&
		    !strcmp(pool->account->name, device))
			swap(pool, found);
		if (pool)
			dca_pool_put(pool);
	}
	return found;
}

static int attach(struct file *file, struct dca_abi_attach __user *user)
{
	static const struct dca_caps own_caps = { DCA_CAPS(DCA_CAP_DEFAULT) };
	struct dca_abi_attach args;
	struct dca_pool *pool;

	if (copy_from_user(&args, user, sizeof(args)))
		return -EFAULT;
	if (args.version != DCA_ABI_VERSION)
		return -EPROTO;

	args.device[sizeof(args.device) - 1] = 0;
	pool = find_own_pool(args.device);
	if (!pool)
		return -ENODEV;
	if (cmpxchg(&file->private_data, NULL, pool)) {
		dca_pool_put(pool);
		return -EBUSY;
	}

	atomic_inc(&pool->checker->files);
	WRITE_ONCE(pool->tally.preloaded, true);
	args.strict = pool->tally.strict;
	args.exact = args.strict || memcmp(&pool->caps, &own_caps, sizeof(own_caps));
	args.caps = pool->caps;
	return copy_to_user(user, &args, sizeof(args)) ? -EFAULT : 0;
}

/* Returns the site's number. */
static int add_site(struct dca_checker *checker, const struct dca_abi_site __user *user)
{
	char *given = strndup_user(user->text, sizeof(user->text)), *text;
	int err;
	u32 id;

	if (IS_ERR(given))
		return PTR_ERR(given);

	text = kstrdup(given, GFP_KERNEL_ACCOUNT);
	kfree(given);
	if (!text)
		return -ENOMEM;

	err = xa_alloc(&checker->sites, &id, text, XA_LIMIT(1, MAX_SITES), GFP_KERNEL_ACCOUNT);
	if (err)
		kfree(text);
	return err ?: id;
}

static void announce(struct dca_call *call, pid_t thread, const char *site)
{
	WRITE_ONCE(call->thread, thread);
	WRITE_ONCE(call->site, site);
}

static int bracket_verb(struct dca_checker *checker, const struct dca_abi_call *args,
			const char *site, bool begin)
{
	struct dca_strict_srq *srq;
	int err = 0;

	down_write(&checker->objects_lock);
	srq = checker->call.new_srq;
	if (srq && !begin) {
		srq->address = args->srq;
		err = xa_err(xa_store(&checker->srqs, srq->address, srq, GFP_KERNEL_ACCOUNT));
	}
	announce(&checker->call, begin ? current->pid : 0, site);
	checker->call.began = ktime_get_ns();
	checker->call.channel = args->channel;
	checker->call.new_srq = NULL;
	up_write(&checker->objects_lock);
	return err;
}

static int on_refusal(struct dca_pool *pool, const struct dca_abi_refusal __user *user)
{
#define NAME(name) #name,
	static const char *const verbs[] = { DCA_ABI_VERBS(NAME) };
	static const char *const reasons[] = { DCA_ABI_REASONS(NAME) };
	struct dca_abi_refusal args;
	struct dca_refusal refusal;

	if (copy_from_user(&args, user, sizeof(args)))
		return -EFAULT;
	if (args.verb >= ARRAY_SIZE(verbs) || args.reason >= ARRAY_SIZE(reasons))
		return -EINVAL;

	refusal = (struct dca_refusal){ verbs[array_index_nospec(args.verb, ARRAY_SIZE(verbs))],
					reasons[array_index_nospec(args.reason,
								   ARRAY_SIZE(reasons))],
					args.value, args.limit, args.qpn };
	if (!dca_notes_have_refusal(pool, READ_ONCE(pool->checker->call.began)))
		dca_observe_refusal(pool, &refusal);
	return 0;
}

static int on_send(struct dca_qp *qp, unsigned int command, const struct dca_abi_call *args,
		   const char *site)
{
	struct dca_strict_qp *strict = qp->strict;
	struct dca_subject subject;
	bool named = false;

	spin_lock_bh(&qp->req.lock);
	announce(&strict->announced, current->pid, site);
	subject = dca_send_subject(qp, args->opcode, args->wr_id);
	if (command == DCA_ABI_SEND)
		strict->in_open_polls = args->value;
	else if (command == DCA_ABI_INLINE)
		dca_sends_check_inline(strict, &subject, args->sges, args->value);
	else if (command == DCA_ABI_SQ_FULL)
		dca_sends_note_overflow(strict, &subject, args->value);
	else
		named = dca_sends_check_shape(strict, &subject, args->num_sge, args->value);
	spin_unlock_bh(&qp->req.lock);
	return named;
}

static int on_queue(struct dca_checker *checker, unsigned int command,
		    const struct dca_abi_call *args, const char *site, const struct rxe_sge *sge)
{
	struct dca_qp *qp = args->srq ? NULL : xa_load(&checker->qps, args->qpn);
	struct dca_strict_srq *srq = args->srq ? xa_load(&checker->srqs, args->srq) : NULL;
	struct dca_subject subject = { DCA_OBJECT_QP, args->qpn, "receive", args->wr_id, site };

	lockdep_assert_held(&checker->objects_lock);

	if (!qp && !srq)
		return -ENOENT;
	if (srq) {
		subject.object = DCA_OBJECT_SRQ;
		subject.num = srq->srq->handle->num;
	}

	if (command == DCA_ABI_RECV && (srq || qp->rq))
		return dca_receives_post(checker, qp, srq ? srq->srq : NULL, subject, sge,
					 args->num_sge);
	if (command == DCA_ABI_RECV_REFUSED)
		dca_receives_unpost(checker, srq ? &srq->rq : &qp->strict->rq);
	else if (command != DCA_ABI_RECV && qp)
		return on_send(qp, command, args, site);
	return 0;
}

static int on_post(struct dca_checker *checker, unsigned int command,
		   const struct dca_abi_call *args, const char *site)
{
	const u32 count = command == DCA_ABI_RECV ? min_t(u32, args->num_sge, DCA_MAX_SGE) : 0;
	struct rxe_sge sge[DCA_MAX_SGE];
	int err;

	if (copy_from_user(sge, u64_to_user_ptr(args->sges), count * sizeof(*sge)))
		return -EFAULT;

	if (command == DCA_ABI_SEND || command == DCA_ABI_RECV)
		WRITE_ONCE(checker->in_open_polls, args->value);
	down_read(&checker->objects_lock);
	err = on_queue(checker, command, args, site, sge);
	up_read(&checker->objects_lock);
	return err;
}

static int on_call(struct dca_checker *checker, unsigned int command, const void __user *user)
{
	struct dca_abi_call args;
	const char *site;

	if (copy_from_user(&args, user, sizeof(args)))
		return -EFAULT;

	site = xa_load(&checker->sites, args.site);
	switch (command) {
	case DCA_ABI_BEGIN:
	case DCA_ABI_END:
		return bracket_verb(checker, &args, site, command == DCA_ABI_BEGIN);
	case DCA_ABI_SEND:
	case DCA_ABI_SEND_REFUSED:
	case DCA_ABI_SQ_FULL:
	case DCA_ABI_INLINE:
	case DCA_ABI_RECV:
	case DCA_ABI_RECV_REFUSED:
		return on_post(checker, command, &args, site);
	case DCA_ABI_LOOK:
		return dca_pacing_look(checker, args.value);
	case DCA_ABI_SLEEP:
		dca_wakeups_sleep(checker, args.channel, site, args.value);
		return 0;
	case DCA_ABI_WAKE:
		dca_wakeups_wake(checker, args.channel);
		return 0;
	default:
		return -ENOTTY;
	}
}

static long preload_ioctl(struct file *file, unsigned int command, unsigned long arg)
{
	struct dca_pool *pool = READ_ONCE(file->private_data);
	void __user *user = (void __user *)arg;

	if (command == DCA_ABI_ATTACH)
		return attach(file, user);
	if (!pool)
		return -ENOTTY;
	if (command == DCA_ABI_SITE)
		return add_site(pool->checker, user);
	if (command == DCA_ABI_REFUSED)
		return on_refusal(pool, user);
	return on_call(pool->checker, command, user);
}

static int preload_open(struct inode *inode, struct file *file)
{
	file->private_data = NULL;
	return 0;
}

static int preload_release(struct inode *inode, struct file *file)
{
	struct dca_pool *pool = file->private_data;

	if (!pool)
		return 0;

	if (atomic_dec_and_test(&pool->checker->files))
		dca_wakeups_stop(pool->checker);
	dca_pool_put(pool);
	return 0;
}

static const struct file_operations preload_fops = {
	.owner = THIS_MODULE,
	.open = preload_open,
	.unlocked_ioctl = preload_ioctl,
	.release = preload_release,
};

static struct miscdevice preload_device = {
	.minor = MISC_DYNAMIC_MINOR,
	.name = DCA_ABI_NODE,
	.fops = &preload_fops,
	.mode = 0666,
};

int dca_preload_init(void)
{
	return misc_register(&preload_device);
}

void dca_preload_exit(void)
{
	misc_deregister(&preload_device);
}
