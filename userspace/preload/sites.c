// SPDX-License-Identifier: GPL-2.0
/* Call sites. Each distinct stack is described to the module once, by files and offsets. */
#include <errno.h>
#include <limits.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unwind.h>

#include "preload.h"

/* Up to two are ours, and up to three are librdmacm's or verbs.h's. */
#define MAX_FRAMES 9

/* An entry is a stack's hash, with the site's number in its low bits. */
#define TABLE_SIZE 16384
#define NUMBER_MASK 0xffffU
#define MAX_PROBES 16

#define RECENT_STACKS 8

/* @slots say where each of @returns lies on the stack. @bottom is NULL if one was not found. */
struct stack {
	const uintptr_t *bottom;
	const uintptr_t *top;
	const uintptr_t *slots[MAX_FRAMES];
	uintptr_t returns[MAX_FRAMES];
	uint64_t hash;
	int count;
};

/* Unwinding costs several times as much as a post, and a thread posts from few places. */
static THREAD_LOCAL struct stack recent[RECENT_STACKS];
static THREAD_LOCAL unsigned int next_recent;

atomic_uint_least64_t *create_site_table(void)
{
	return calloc(TABLE_SIZE, sizeof(uint64_t));
}

/* Returns the bytes that it added: none for a frame of ours, of no file, or that does not fit. */
static size_t describe_frame(const char *address, char *text, size_t room)
{
	struct link_map *object;
	char path[PATH_MAX];
	struct stat status;
	Dl_info info;
	int length;

	if (!dladdr1(address, &info, (void **)&object, RTLD_DL_LINKMAP) ||
	    object->l_ld == _DYNAMIC ||
	    !realpath(*object->l_name ? object->l_name : "/proc/self/exe", path) ||
	    stat(path, &status))
		return 0;

	length = snprintf(text, room, "%#lx %ld %s\n", (uintptr_t)address - object->l_addr,
			  status.st_mtime, path);
	if (length > 0 && (size_t)length < room)
		return length;

	*text = 0;
	return 0;
}

static uint32_t register_site(struct attachment *attachment, const struct stack *stack)
{
	struct dca_abi_site site = {};
	size_t used = 0;
	int i;

	/* A return address may belong to the next line, so this names the byte before it. */
	for (i = 0; i < stack->count; i++)
		used += describe_frame((char *)stack->returns[i] - 1, site.text + used,
				       sizeof(site.text) - used);
	i = tell(attachment, DCA_ABI_SITE, &site);
	return i > 0 ? i : 0;
}

static _Unwind_Reason_Code take_frame(struct _Unwind_Context *frame, void *arg)
{
	const uintptr_t *top = (uintptr_t *)_Unwind_GetCFA(frame), *slot = top - 1;
	const uintptr_t address = _Unwind_GetIP(frame);
	struct stack *stack = arg;

	if (!address)
		return _URC_END_OF_STACK;
	/* The frames up to call_site()'s own are always the same. */
	if (!stack->count && top <= stack->top)
		return _URC_NO_REASON;

	/* It lies in the callee's frame. One that seems huge is on another stack. */
	if (top <= stack->top || top - stack->top > 1 << 16)
		stack->bottom = NULL;
	while (stack->bottom && *slot != address)
		if (--slot < stack->top)
			stack->bottom = NULL;

	stack->top = top;
	stack->slots[stack->count] = slot;
	stack->returns[stack->count] = address;
	stack->hash = (stack->hash ^ stack->hash >> 29 ^ address) * 0x9e3779b97f4a7c15;
	return ++stack->count < MAX_FRAMES ? _URC_NO_REASON : _URC_END_OF_STACK;
}

/* Each return address that is still in its place shows that the next slot is in a live frame. */
static bool is_current(const struct stack *stack, const uintptr_t *bottom)
{
	int i = 0;

	while (stack->bottom == bottom && i < stack->count && *stack->slots[i] == stack->returns[i])
		i++;
	return i && i == stack->count;
}

static const struct stack *find_stack(const uintptr_t *bottom)
{
	struct stack *stack;

	for (stack = recent; stack < recent + RECENT_STACKS; stack++)
		if (is_current(stack, bottom))
			return stack;

	stack = &recent[next_recent++ % RECENT_STACKS];
	*stack = (struct stack){ bottom, bottom, .hash = 1 };
	_Unwind_Backtrace(take_frame, stack);
	return stack;
}

/* Returns 0 if there is no room for another site. */
uint32_t call_site(struct attachment *attachment)
{
	const int saved = errno;
	const struct stack *stack = find_stack(__builtin_frame_address(0));
	const uint64_t hash = stack->hash & ~(uint64_t)NUMBER_MASK;
	atomic_uint_least64_t *entry;
	int i;

	for (i = 0; i < MAX_PROBES; i++) {
		entry = &attachment->sites[((hash >> 40) + i) % TABLE_SIZE];
		if (!*entry)
			*entry = hash | register_site(attachment, stack);
		if ((*entry ^ hash) <= NUMBER_MASK)
			break;
	}
	errno = saved;
	return i < MAX_PROBES ? *entry & NUMBER_MASK : 0;
}
