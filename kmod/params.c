// SPDX-License-Identifier: GPL-2.0
/* Setting and showing the module parameters. */
#include <linux/module.h>

#include "base/params.h"
#include "core/device.h"
#include "core/links.h"
#include "params.h"
#include "pool/ager.h"

static int check_cap(unsigned long cap)
{
	if (!cap || cap >= dca_unit_size.value)
		return 0;

	pr_err("dca_max_size must be 0 or at least dca_unit_size (%lu)\n", dca_unit_size.value);
	return -EINVAL;
}

/* What cannot be judged until every parameter of the command line has been set. */
int dca_params_check(void)
{
	return check_cap(dca_max_size.value);
}

static void refresh_limits(void)
{
	struct dca_device *dev;
	u32 index = 0;

	mutex_lock(&dca_register_lock);
	while ((dev = dca_link_get_next(&index))) {
		dca_device_refresh_limits(dev);
		ib_device_put(&dev->ibdev);
	}
	mutex_unlock(&dca_register_lock);
}

static int param_set(const char *text, const struct kernel_param *kp)
{
	struct dca_param *param = kp->arg;
	bool live = THIS_MODULE->state == MODULE_STATE_LIVE;
	unsigned long value;

	if (kstrtoul(text, 0, &value) || value < param->least || value > param->most) {
		pr_err("%s must be a number from %lu to %lu\n", kp->name, param->least,
		       param->most);
		return -EINVAL;
	}
	if (param->multiple && value % param->multiple) {
		pr_err("%s must be a multiple of %lu\n", kp->name, param->multiple);
		return -EINVAL;
	}
	if (live && param == &dca_max_size && check_cap(value))
		return -EINVAL;

	WRITE_ONCE(param->value, value);
	if (live) {
		refresh_limits();
		dca_ager_run_now();
	}
	return 0;
}

static int param_get(char *buf, const struct kernel_param *kp)
{
	return sysfs_emit(buf, "%lu\n", dca_param(kp->arg));
}

static const struct kernel_param_ops param_ops = {
	.set = param_set,
	.get = param_get,
};

module_param_cb(dca_unit_size, &param_ops, &dca_unit_size, 0444);
MODULE_PARM_DESC(dca_unit_size, "Bytes by which a pool grows (default 65536)");
module_param_cb(dca_min_size, &param_ops, &dca_min_size, 0644);
MODULE_PARM_DESC(dca_min_size, "Free bytes that a pool keeps (default 262144)");
module_param_cb(dca_max_size, &param_ops, &dca_max_size, 0644);
MODULE_PARM_DESC(dca_max_size, "Cap on one pool in bytes (default 0: none)");
module_param_cb(dca_idle_ms, &param_ops, &dca_idle_ms, 0644);
MODULE_PARM_DESC(dca_idle_ms, "Unused time before a page detaches (default 500)");
module_param_cb(dca_kernel_detach, &param_ops, &dca_kernel_detach, 0644);
MODULE_PARM_DESC(dca_kernel_detach, "Whether new kernel QPs detach too (default 0)");
module_param_cb(max_rd_atomic, &param_ops, &dca_max_rd_atomic, 0444);
MODULE_PARM_DESC(max_rd_atomic, "Reads and atomics in flight on a QP, each way (default 128)");
module_param_cb(strict, &param_ops, &dca_strict, 0644);
MODULE_PARM_DESC(strict, "Strict mode for new processes and kernel QPs (default 0)");
module_param_cb(strict_seed, &param_ops, &dca_strict_seed, 0644);
MODULE_PARM_DESC(strict_seed, "Seeds its choices (default 1)");

#define LIMIT_PARAM(label, name, ...)                                          \
	module_param_cb(name, &param_ops, &dca_limits[DCA_RES_##label], 0644); \
	MODULE_PARM_DESC(name, "Limit on each device's " #label " in the stats file");
DCA_RESOURCES(LIMIT_PARAM)
