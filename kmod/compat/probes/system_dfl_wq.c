// SPDX-License-Identifier: GPL-2.0
#include <linux/workqueue.h>

static bool __maybe_unused probe(struct work_struct *work)
{
	return queue_work(system_dfl_wq, work);
}
