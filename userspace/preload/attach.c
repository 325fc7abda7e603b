// SPDX-License-Identifier: GPL-2.0
/* Opening and closing devices. A context that is not attached is left as it is. */
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "preload.h"

#define MAX_CONTEXTS 1024

static struct attachment attachments[MAX_CONTEXTS];
static atomic_uint ever_used;
static pthread_mutex_t attach_lock = PTHREAD_MUTEX_INITIALIZER;

/*
 * Before glibc 2.36, RTLD_NEXT finds a symbol's oldest version, and libibverbs still has those
 * of 1.0. A plug-in's libibverbs is not in the global scope.
 */
void *find_real(const char *name)
{
	void *real = dlvsym(RTLD_NEXT, name, "IBVERBS_1.1") ?: dlsym(RTLD_NEXT, name);

	if (!real)
		real = dlsym(dlopen("libibverbs.so.1", RTLD_LAZY), name);
	if (!real) {
		dprintf(STDERR_FILENO, "rdma-dca-stat: the preloaded library cannot find %s\n",
			name);
		abort();
	}
	return real;
}

/*
 * AddressSanitizer wants to be the first library, but has no need to be before ours. "run" says
 * so in ASAN_OPTIONS, and this does where a script replaces that. A program's own comes first.
 */
EXPORT const char *asan_defaults(void) __asm__("__asan_default_options");

const char *asan_defaults(void)
{
	return "verify_asan_link_order=0";
}

/* With NULL, the first. */
struct attachment *next_attachment(struct attachment *after)
{
	struct attachment *next;

	for (next = after ? after + 1 : attachments; next < attachments + ever_used; next++)
		if (next->context)
			return next;
	return NULL;
}

struct attachment *attachment_of(const struct ibv_context *context)
{
	struct attachment *each = NULL;

	while ((each = next_attachment(each)) && each->context != context)
		;
	return each;
}

/* The program must find errno as the real call left it. */
int tell(const struct attachment *to, unsigned long command, const void *args)
{
	const int saved = errno, result = ioctl(to->fd, command, args);

	errno = saved;
	return result;
}

static bool attach(struct attachment *attachment, struct ibv_context *context)
{
	struct dca_abi_attach args = { .version = DCA_ABI_VERSION };

	if (snprintf(args.device, sizeof(args.device), "%s", context->device->name) < 0)
		return false;

	attachment->fd = open("/dev/" DCA_ABI_NODE, O_RDONLY | O_CLOEXEC);
	if (attachment->fd < 0)
		return false;

	attachment->sites = create_site_table();
	if (!attachment->sites || tell(attachment, DCA_ABI_ATTACH, &args)) {
		free(attachment->sites);
		close(attachment->fd);
		return false;
	}

	attachment->strict = args.strict;
	attachment->exact = args.exact;
	attachment->caps = args.caps;
	attachment->context = context;
	wrap_object_ops(context);
	if (attachment->strict)
		wrap_post_ops(context);
	return true;
}

EXPORT struct ibv_context *ibv_open_device(struct ibv_device *device)
{
	struct ibv_context *context = REAL(ibv_open_device)(device);
	const int saved = errno;
	unsigned int i = 0;

	if (!context)
		return NULL;

	pthread_mutex_lock(&attach_lock);
	while (i < ever_used && attachments[i].context)
		i++;
	if (i < MAX_CONTEXTS && attach(&attachments[i], context) && i == ever_used)
		ever_used++;
	pthread_mutex_unlock(&attach_lock);
	errno = saved;
	return context;
}

EXPORT int ibv_close_device(struct ibv_context *context)
{
	struct attachment *attachment;

	pthread_mutex_lock(&attach_lock);
	attachment = attachment_of(context);
	if (attachment) {
		attachment->context = NULL;
		close(attachment->fd);
		free(attachment->sites);
	}
	pthread_mutex_unlock(&attach_lock);
	return REAL(ibv_close_device)(context);
}
