// SPDX-License-Identifier: GPL-2.0
#include <linux/timer.h>

static void __maybe_unused probe(struct timer_list *timer)
{
	timer_delete_sync(timer);
}
