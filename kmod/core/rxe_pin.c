// SPDX-License-Identifier: GPL-2.0
/*
 * Unloading rdma_rxe removes every device that has its driver ID, and ours must have that
 * ID for the provider to drive them. So while any of ours exists, we hold a reference to
 * rdma_rxe, if it is loaded now or later. We never load it.
 */
#include <linux/module.h>

#include "core/rxe_pin.h"

#define RXE_NAME "rdma_rxe"

/* Guards the two below. */
static DEFINE_MUTEX(pin_lock);
static unsigned int devices;
static struct module *rxe;

/* find_module() is not exported, so this looks among our siblings in /sys/module. */
static struct module *get_rxe(void)
{
	struct kobject *kobj = kset_find_obj(THIS_MODULE->mkobj.kobj.kset, RXE_NAME);
	struct module *module;

	if (!kobj)
		return NULL;

	/* A built-in has no module. One that is still starting may fail, and be freed. */
	module = container_of(kobj, struct module_kobject, kobj)->mod;
	if (module && (module->state != MODULE_STATE_LIVE || !try_module_get(module)))
		module = NULL;
	kobject_put(kobj);
	return module;
}

static void update(int added)
{
	mutex_lock(&pin_lock);
	devices += added;
	if (!devices) {
		module_put(rxe);
		rxe = NULL;
	} else if (!rxe) {
		rxe = get_rxe();
	}
	mutex_unlock(&pin_lock);
}

void dca_rxe_pin(void)
{
	update(1);
}

void dca_rxe_unpin(void)
{
	update(-1);
}

static int module_event(struct notifier_block *nb, unsigned long state, void *module)
{
	if (state == MODULE_STATE_LIVE)
		update(0);
	return NOTIFY_DONE;
}

static struct notifier_block module_notifier = {
	.notifier_call = module_event,
};

int dca_rxe_pin_init(void)
{
	return register_module_notifier(&module_notifier);
}

void dca_rxe_pin_exit(void)
{
	unregister_module_notifier(&module_notifier);
}
