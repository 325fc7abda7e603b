// SPDX-License-Identifier: GPL-2.0
/* Going to sleep. A thread's held work runs first, and the module hears of waits on channels. */
#undef _FORTIFY_SOURCE
#include <poll.h>
#include <sys/epoll.h>
#include <sys/select.h>

#include "preload.h"

#define MAX_CHANNELS 4096

/*
 * A strict context's completion channel. @epoll is the last set that it joined, or -1. It is
 * @shared once threads take turns at it, and @waiter is the last of them.
 */
struct channel {
	struct attachment *_Atomic attachment;
	int fd;
	atomic_int epoll;
	atomic_bool shared;
	atomic_uintptr_t waiter;
};

/* What a wait is for: one of these four. */
struct wait {
	const struct ibv_comp_channel *channel;
	const struct pollfd *polled;
	const fd_set *selected;
	const int *epoll;
	long count;
};

static struct channel channels[MAX_CHANNELS];
static atomic_uint ever_used;
static pthread_mutex_t channels_lock = PTHREAD_MUTEX_INITIALIZER;

static struct channel *find_channel(int fd)
{
	struct channel *channel;

	for (channel = channels; channel < channels + ever_used; channel++)
		if (channel->attachment && channel->fd == fd)
			return channel;
	return NULL;
}

EXPORT struct ibv_comp_channel *ibv_create_comp_channel(struct ibv_context *context)
{
	struct ibv_comp_channel *created = REAL(ibv_create_comp_channel)(context);
	struct attachment *attachment = attachment_of(context);
	unsigned int i = 0;

	if (!created || !attachment || !attachment->strict)
		return created;

	pthread_mutex_lock(&channels_lock);
	while (i < ever_used && channels[i].attachment && channels[i].fd != created->fd)
		i++;
	if (i < MAX_CHANNELS) {
		channels[i].fd = created->fd;
		channels[i].epoll = -1;
		channels[i].shared = false;
		channels[i].waiter = 0;
		channels[i].attachment = attachment;
		ever_used += i == ever_used;
	}
	pthread_mutex_unlock(&channels_lock);
	return created;
}

EXPORT int ibv_destroy_comp_channel(struct ibv_comp_channel *channel)
{
	struct channel *ours = find_channel(channel->fd);
	int err;

	pthread_mutex_lock(&channels_lock);
	err = REAL(ibv_destroy_comp_channel)(channel);
	if (!err && ours)
		ours->attachment = NULL;
	pthread_mutex_unlock(&channels_lock);
	return err;
}

EXPORT int epoll_ctl(int epfd, int op, int fd, struct epoll_event *event)
{
	const int result = REAL(epoll_ctl)(epfd, op, fd, event);
	struct channel *channel = result ? NULL : find_channel(fd);

	if (channel)
		channel->epoll = op != EPOLL_CTL_DEL && event->events & EPOLLIN ? epfd : -1;
	if (channel && op != EPOLL_CTL_DEL && event->events & EPOLLONESHOT)
		channel->shared = true;
	return result;
}

static bool is_awaited(const struct channel *channel, const struct wait *wait)
{
	long i;

	if (wait->channel)
		return channel->fd == wait->channel->fd;
	if (wait->epoll)
		return channel->epoll == *wait->epoll;
	if (wait->selected)
		return channel->fd < wait->count && FD_ISSET(channel->fd, wait->selected);

	for (i = 0; wait->polled && i < wait->count; i++)
		if (wait->polled[i].fd == channel->fd && wait->polled[i].events & POLLIN)
			return true;
	return false;
}

/* The calling thread is about to wait on @channel. */
static bool is_shared(struct channel *channel)
{
	const uintptr_t self = pthread_self(), last = atomic_exchange(&channel->waiter, self);

	if (last && last != self)
		channel->shared = true;
	return channel->shared;
}

#define WORDS (MAX_CHANNELS / 64)

/* @told has a bit for each channel on which the module knows this thread to sleep. */
struct sleep {
	uint64_t told[WORDS];
	unsigned int end;
};

static void before_sleep(struct sleep *sleep, const struct wait *wait, bool blocks)
{
	bool polls = false;
	unsigned int i;

	look_for_results(true);
	sleep->end = blocks ? ever_used : 0;
	for (i = 0; i < sleep->end; i++) {
		struct attachment *attachment = channels[i].attachment;

		if (i % 64 == 0)
			sleep->told[i / 64] = 0;
		if (!attachment || !attachment->context || !is_awaited(&channels[i], wait))
			continue;
		sleep->told[i / 64] |= 1ULL << i % 64;
		polls |= thread_has_polled();
		tell(attachment, DCA_ABI_SLEEP,
		     &(struct dca_abi_call){ .site = call_site(attachment),
					     .value = is_shared(&channels[i]) || !polls,
					     .channel = channels[i].fd });
	}
}

static int after_sleep(const struct sleep *sleep, int result)
{
	unsigned int i;

	for (i = 0; i < sleep->end; i++) {
		const struct attachment *attachment = channels[i].attachment;

		if (attachment && sleep->told[i / 64] >> i % 64 & 1)
			tell(attachment, DCA_ABI_WAKE,
			     &(struct dca_abi_call){ .channel = channels[i].fd });
	}
	return result;
}

#define SLEEPING(call, blocks, ...) ({						\
	struct sleep sleep;							\
										\
	before_sleep(&sleep, &(struct wait){ __VA_ARGS__ }, blocks);		\
	after_sleep(&sleep, call);						\
})

EXPORT int ibv_get_cq_event(struct ibv_comp_channel *channel, struct ibv_cq **cq, void **cq_context)
{
	return SLEEPING(REAL(ibv_get_cq_event)(channel, cq, cq_context), true, .channel = channel);
}

EXPORT int poll(struct pollfd *fds, nfds_t nfds, int timeout)
{
	return SLEEPING(REAL(poll)(fds, nfds, timeout), timeout, .polled = fds, .count = nfds);
}

/* What poll() becomes under _FORTIFY_SOURCE. */
EXPORT int checked_poll(struct pollfd *fds, nfds_t nfds, int timeout, size_t size)
	__asm__("__poll_chk");

int checked_poll(struct pollfd *fds, nfds_t nfds, int timeout, size_t size)
{
	if (size / sizeof(*fds) < nfds)
		abort();
	return poll(fds, nfds, timeout);
}

EXPORT int ppoll(struct pollfd *fds, nfds_t nfds, const struct timespec *timeout,
		 const sigset_t *ss)
{
	return SLEEPING(REAL(ppoll)(fds, nfds, timeout, ss), true, .polled = fds, .count = nfds);
}

EXPORT int checked_ppoll(struct pollfd *fds, nfds_t nfds, const struct timespec *timeout,
			 const sigset_t *ss, size_t size) __asm__("__ppoll_chk");

int checked_ppoll(struct pollfd *fds, nfds_t nfds, const struct timespec *timeout,
		  const sigset_t *ss, size_t size)
{
	if (size / sizeof(*fds) < nfds)
		abort();
	return ppoll(fds, nfds, timeout, ss);
}

EXPORT int pselect(int nfds, fd_set *readfds, fd_set *writefds, fd_set *exceptfds,
		   const struct timespec *timeout, const sigset_t *sigmask)
{
	return SLEEPING(REAL(pselect)(nfds, readfds, writefds, exceptfds, timeout, sigmask), true,
			.selected = readfds, .count = nfds);
}

EXPORT int select(int nfds, fd_set *readfds, fd_set *writefds, fd_set *exceptfds,
		  struct timeval *timeout)
{
	return SLEEPING(REAL(select)(nfds, readfds, writefds, exceptfds, timeout), true,
			.selected = readfds, .count = nfds);
}

EXPORT int epoll_wait(int epfd, struct epoll_event *events, int maxevents, int timeout)
{
	return SLEEPING(REAL(epoll_wait)(epfd, events, maxevents, timeout), timeout,
			.epoll = &epfd);
}

EXPORT int epoll_pwait(int epfd, struct epoll_event *events, int maxevents, int timeout,
		       const sigset_t *ss)
{
	return SLEEPING(REAL(epoll_pwait)(epfd, events, maxevents, timeout, ss), timeout,
			.epoll = &epfd);
}
