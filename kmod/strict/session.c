// SPDX-License-Identifier: GPL-2.0
/*
 * A session is an open "session" file to which terms have been written, as words of the
 * form key=value. They apply to each descendant of the writer that then opens a device.
 * One with no word only lets the library speak, and leaves the terms of an outer one in force.
 */
#include "diag/debugfs.h"
#include "diag/history.h"
#include "strict/checker.h"
#include "strict/files.h"

struct session {
	struct list_head link;
	struct pid *process;
	bool has_terms;
	struct dca_strict_terms terms;
};

/* The newest first, so that one run inside another has its own terms. */
static LIST_HEAD(sessions);
static DEFINE_MUTEX(sessions_lock);

/* Returns whether the calling process is in a session. */
bool dca_session_terms(struct dca_strict_terms *terms)
{
	struct session *session;
	bool found = false;

	mutex_lock(&sessions_lock);
	list_for_each_entry(session, &sessions, link) {
		if (!dca_descends_from(session->process))
			continue;
		found = true;
		if (session->has_terms) {
			*terms = session->terms;
			break;
		}
	}
	mutex_unlock(&sessions_lock);
	return found;
}

static int parse_term(struct dca_strict_terms *terms, char *word)
{
#define CAP_NAME(name, most) #name,
	static const char *const cap_names[] = { DCA_CAPS(CAP_NAME) };
	const char *key = strsep(&word, "=");
	const int cap = match_string(cap_names, ARRAY_SIZE(cap_names), key);
	u64 *caps = (u64 *)&terms->caps, value;

	if (!word || kstrtou64(word, 10, &value))
		return -EINVAL;

	if (cap >= 0)
		caps[cap] = min(caps[cap], value);
	else if (!strcmp(key, "strict"))
		terms->strict = value;
	else if (!strcmp(key, "seed"))
		terms->seed = value;
	else
		return -EINVAL;
	return 0;
}

static int parse_terms(struct session *session, const char __user *buf, size_t count)
{
	char *copy = memdup_user_nul(buf, count), *text, *word;
	int err = 0;

	if (IS_ERR(copy))
		return PTR_ERR(copy);

	session->has_terms = *skip_spaces(copy);
	session->terms.caps = (struct dca_caps){ DCA_CAPS(DCA_CAP_DEFAULT) };
	for (text = copy; !err && (word = strsep(&text, "\n "));)
		err = *word ? parse_term(&session->terms, word) : 0;
	kfree(copy);
	return err;
}

static ssize_t session_write(struct file *file, const char __user *buf, size_t count, loff_t *pos)
{
	struct session *session;
	int err;

	if (!capable(CAP_SYS_ADMIN))
		return -EPERM;
	if (count > PAGE_SIZE)
		return -EINVAL;

	session = kzalloc(sizeof(*session), GFP_KERNEL);
	err = session ? parse_terms(session, buf, count) : -ENOMEM;
	if (!err && cmpxchg(&file->private_data, NULL, session))
		err = -EBUSY;
	if (err) {
		kfree(session);
		return err;
	}

	session->process = get_pid(task_tgid(current));
	mutex_lock(&sessions_lock);
	list_add(&session->link, &sessions);
	mutex_unlock(&sessions_lock);
	return count;
}

static int session_release(struct inode *inode, struct file *file)
{
	struct session *session = file->private_data;

	if (!session)
		return 0;

	mutex_lock(&sessions_lock);
	list_del(&session->link);
	mutex_unlock(&sessions_lock);
	put_pid(session->process);
	kfree(session);
	return 0;
}

const struct file_operations dca_session_fops = {
	.owner = THIS_MODULE,
	.read = dca_read_nothing,
	.write = session_write,
	.release = session_release,
};
