// SPDX-License-Identifier: GPL-2.0
/*
 * The "capture" file; capture_format.h says how it is used. It belongs to the module and
 * to no device, so a reader that waits holds up no removal, and a capture holds no device.
 * The engine never waits for the reader: a packet that finds no room is only counted.
 */
#include <linux/module.h>
#include <linux/poll.h>
#include <linux/vmalloc.h>

#include "base/observe.h"
#include "diag/capture.h"

LIST_HEAD(dca_captures);

/* Guards changes to dca_captures, and so starting and stopping. */
static DEFINE_MUTEX(captures_lock);

/* Whether @record will fit, with room left for the last. If not, its packet is missed. */
bool dca_capture_reserve(struct dca_capture *capture, const struct dca_capture_record *record)
{
	lockdep_assert_held(&capture->lock);

	if (kfifo_avail(&capture->fifo) >= 2 * sizeof(*record) + record->name_len + record->kept)
		return true;
	capture->missed++;
	return false;
}

/* Adds @record, @name, and the frame in capture->ethernet. */
void dca_capture_commit(struct dca_capture *capture, struct dca_capture_record *record,
			const char *name)
{
	lockdep_assert_held(&capture->lock);

	record->time = ktime_get_real_ns();
	record->missed = capture->missed;
	capture->missed = 0;

	kfifo_in(&capture->fifo, record, sizeof(*record));
	kfifo_in(&capture->fifo, name, record->name_len);
	kfifo_in(&capture->fifo, &capture->ethernet.header, record->kept);
	if (wq_has_sleeper(&capture->wait))
		wake_up_interruptible(&capture->wait);
}

static int check_request(const struct dca_capture_request *request)
{
	const u32 directions = request->directions;
	unsigned int i;

	if (request->buffer_size < DCA_CAPTURE_MIN_BUFFER ||
	    request->buffer_size > DCA_CAPTURE_MAX_BUFFER)
		return -EINVAL;
	if (!request->snap_length || request->snap_length > DCA_CAPTURE_MAX_SNAP)
		return -EINVAL;
	if (!directions || directions & ~(DCA_CAPTURE_IN | DCA_CAPTURE_OUT))
		return -EINVAL;
	if (request->pid < DCA_CAPTURE_ANY_PID)
		return -EINVAL;
	for (i = 0; i < DCA_CAPTURE_MAX_CHOICES; i++)
		if (!memchr(request->device[i], 0, DCA_CAPTURE_NAME_LEN))
			return -EINVAL;
	return 0;
}

static int read_request(struct dca_capture_request *request, const char __user *buf, size_t count)
{
	if (copy_from_user(request, buf, min(count, sizeof(*request))))
		return -EFAULT;
	if (count != sizeof(*request) || request->version != DCA_CAPTURE_VERSION)
		return -EPROTO;
	return check_request(request);
}

/* The writer may have named a thread. Returns its process, held, or NULL. */
static struct pid *get_process(pid_t nr)
{
	struct task_struct *task;
	struct pid *process;

	rcu_read_lock();
	task = pid_task(find_vpid(nr), PIDTYPE_PID);
	process = task ? get_pid(task_tgid(task)) : NULL;
	rcu_read_unlock();
	return process;
}

static int create_buffer(struct dca_capture *capture)
{
	const u32 size = rounddown_pow_of_two(capture->request.buffer_size);
	void *buffer = __vmalloc(size, GFP_KERNEL_ACCOUNT | __GFP_NOWARN);

	return buffer ? kfifo_init(&capture->fifo, buffer, size) : -ENOMEM;
}

static void destroy(struct dca_capture *capture)
{
	vfree(capture->fifo.kfifo.data);
	put_pid(capture->process);
	kvfree(capture);
}

static int start(struct file *file, const char __user *buf, size_t count)
{
	struct dca_capture *capture = kvzalloc(sizeof(*capture), GFP_KERNEL_ACCOUNT);
	int err;

	lockdep_assert_held(&captures_lock);

	if (!capture)
		return -ENOMEM;

	err = read_request(&capture->request, buf, count);
	if (!err && capture->request.pid > 0) {
		capture->process = get_process(capture->request.pid);
		err = capture->process ? 0 : -ESRCH;
	}
	err = err ?: create_buffer(capture);
	if (err) {
		destroy(capture);
		return err;
	}

	init_waitqueue_head(&capture->wait);
	mutex_init(&capture->read_lock);
	spin_lock_init(&capture->lock);

	/* Pairs with the acquire in capture_of(). */
	smp_store_release(&file->private_data, capture);
	list_add_tail_rcu(&capture->link, &dca_captures);
	static_branch_inc(&dca_capture_key);
	return 0;
}

static void stop(struct dca_capture *capture)
{
	struct dca_capture_record last = {};

	lockdep_assert_held(&captures_lock);

	if (capture->stopped)
		return;

	list_del_rcu(&capture->link);
	static_branch_dec(&dca_capture_key);
	synchronize_net();

	spin_lock_bh(&capture->lock);
	capture->stopped = true;
	dca_capture_commit(capture, &last, "");
	spin_unlock_bh(&capture->lock);
}

static ssize_t capture_write(struct file *file, const char __user *buf, size_t count, loff_t *pos)
{
	int err = 0;

	/* A capture shows other users' data, in every namespace. */
	if (!file_ns_capable(file, &init_user_ns, CAP_SYS_ADMIN))
		return -EPERM;

	mutex_lock(&captures_lock);
	if (file->private_data)
		stop(file->private_data);
	else
		err = start(file, buf, count);
	mutex_unlock(&captures_lock);
	return err ?: (ssize_t)count;
}

/* NULL until a request has been written, which another thread may be doing. */
static struct dca_capture *capture_of(struct file *file)
{
	/* Pairs with the release in start(). */
	return smp_load_acquire(&file->private_data);
}

/* The bytes that can be read, 0 at the end, or -EAGAIN. kfifo would not order them for us. */
static int pending(struct dca_capture *capture)
{
	int len;

	spin_lock_bh(&capture->lock);
	len = kfifo_len(&capture->fifo);
	if (!len && !capture->stopped)
		len = -EAGAIN;
	spin_unlock_bh(&capture->lock);
	return len;
}

static ssize_t take(struct dca_capture *capture, char __user *buf, size_t count)
{
	unsigned int copied;
	int ret;

	if (mutex_lock_interruptible(&capture->read_lock))
		return -ERESTARTSYS;
	ret = pending(capture);
	if (ret > 0) {
		ret = kfifo_to_user(&capture->fifo, buf, min_t(size_t, count, ret), &copied);
		ret = (int)copied ?: ret;
	}
	mutex_unlock(&capture->read_lock);
	return ret;
}

static ssize_t capture_read(struct file *file, char __user *buf, size_t count, loff_t *pos)
{
	struct dca_capture *capture = capture_of(file);
	ssize_t ret;

	if (!capture || !count)
		return 0;

	while ((ret = take(capture, buf, count)) == -EAGAIN && !(file->f_flags & O_NONBLOCK))
		if (wait_event_interruptible(capture->wait, pending(capture) != -EAGAIN))
			return -ERESTARTSYS;
	return ret;
}

static __poll_t capture_poll(struct file *file, poll_table *wait)
{
	struct dca_capture *capture = capture_of(file);

	if (capture) {
		poll_wait(file, &capture->wait, wait);
		if (pending(capture) == -EAGAIN)
			return 0;
	}
	return EPOLLIN | EPOLLRDNORM;
}

static int capture_release(struct inode *inode, struct file *file)
{
	struct dca_capture *capture = file->private_data;

	if (!capture)
		return 0;

	mutex_lock(&captures_lock);
	stop(capture);
	mutex_unlock(&captures_lock);
	destroy(capture);
	return 0;
}

const struct file_operations dca_capture_fops = {
	.owner = THIS_MODULE,
	/* With no position to guard, one thread can write while another waits in a read. */
	.open = stream_open,
	.read = capture_read,
	.write = capture_write,
	.poll = capture_poll,
	.release = capture_release,
};
