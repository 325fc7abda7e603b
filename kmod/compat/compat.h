/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Every difference between the kernels that we support. Kbuild includes this
 * ahead of each source file, which is then written for the newest interface.
 */
#ifndef DCA_COMPAT_H
#define DCA_COMPAT_H

#define pr_fmt(fmt) KBUILD_MODNAME ": " fmt

#include <linux/list_lru.h>
#include <linux/memcontrol.h>
#include <linux/mm.h>
#include <linux/shrinker.h>
#include <linux/slab.h>
#include <linux/timer.h>
#include <rdma/ib_verbs.h>
#include <rdma/uverbs_ioctl.h>

#ifdef HAVE_CREATE_CQ_BUNDLE
#define dca_create_cq_args uverbs_attr_bundle
#define dca_create_cq_udata(args) ((args) ? &(args)->driver_udata : NULL)
#else
#define dca_create_cq_args ib_udata
#define dca_create_cq_udata(args) (args)
#endif

#ifdef HAVE_RESIZE_USER_CQ
#define dca_cq_depth_t unsigned int
#else
#define dca_cq_depth_t int
#define resize_user_cq resize_cq
#endif

/* The DMA handle is always NULL, since only a device with alloc_dmah has any. */
#ifdef HAVE_REG_USER_MR_DMAH
#define DCA_REG_USER_MR_ARGS(udata) struct ib_dmah *dmah, struct ib_udata *udata
#else
#define DCA_REG_USER_MR_ARGS(udata) struct ib_udata *udata
#endif

#ifndef HAVE_UMEM_GET_VA
#define ib_umem_get_va ib_umem_get
#endif

#ifndef HAVE_VM_FLAGS_SET
static inline void vm_flags_set(struct vm_area_struct *vma, unsigned long flags)
{
	vma->vm_flags |= flags;
}
#endif

#ifdef HAVE_SHRINKER_ALLOC
static inline int dca_shrinker_register(struct shrinker *shrinker)
{
	shrinker_register(shrinker);
	return 0;
}
#else
static inline struct shrinker *shrinker_alloc(unsigned int flags, const char *name)
{
	struct shrinker *shrinker = kzalloc(sizeof(*shrinker), GFP_KERNEL);

	if (shrinker) {
		shrinker->flags = flags;
		shrinker->seeks = DEFAULT_SEEKS;
	}
	return shrinker;
}

static inline int dca_shrinker_register(struct shrinker *shrinker)
{
	return register_shrinker(shrinker, KBUILD_MODNAME);
}

static inline void shrinker_free(struct shrinker *shrinker)
{
	unregister_shrinker(shrinker);
	kfree(shrinker);
}
#endif

#ifndef HAVE_LIST_LRU_ADD_OBJ
#define list_lru_add_obj list_lru_add
#define list_lru_del_obj list_lru_del
#endif

#ifndef CONFIG_MEMCG
#define mem_cgroup_is_descendant(memcg, root) true
#endif

#ifndef HAVE_TIMER_DELETE_SYNC
#define timer_delete_sync del_timer_sync
#endif

/*
 * The user ABI fixes these values, and the provider sends them whatever the
 * kernel. Only flush needs more than that: a core that lets a region be
 * registered with its access flags.
 */
#ifdef HAVE_FLUSH_VERBS
#define DCA_DEVICE_FLUSH IB_DEVICE_FLUSH_GLOBAL
#else
#define DCA_DEVICE_FLUSH 0
#define IB_WR_FLUSH 14
#define IB_WR_ATOMIC_WRITE 15
#define IB_OPCODE_FLUSH 0x1c
#define IB_OPCODE_ATOMIC_WRITE 0x1d
#define IB_WC_FLUSH 8
#define IB_WC_ATOMIC_WRITE 9
#define IB_FLUSH_GLOBAL BIT(0)
#define IB_FLUSH_PERSISTENT BIT(1)
#define IB_FLUSH_RANGE 0
#define IB_FLUSH_MR 1
#define IB_ACCESS_FLUSH_GLOBAL BIT(8)
#define IB_ACCESS_FLUSH_PERSISTENT BIT(9)
#define IB_DEVICE_ATOMIC_WRITE BIT_ULL(40)
#endif

/*
 * ib_uverbs does not tell a driver whether a destroy verb is the program's or its
 * own cleanup of a closing context, so these read its private state. Where that
 * state is laid out otherwise, leaks are reported as unknown.
 */
#ifdef HAVE_UVERBS_CLEANUP_STATE
#define DCA_CAN_SEE_LEAKS true

/* A program's verb has attributes if it came by ioctl(), and a body if by write(). */
static inline bool dca_udata_is_cleanup(struct ib_udata *udata)
{
	struct uverbs_attr_bundle *attrs;

	attrs = container_of(udata, struct uverbs_attr_bundle, driver_udata);
	return bitmap_empty(attrs->attr_present, UVERBS_API_ATTR_BKEY_LEN) && !attrs->ucore.inlen;
}

/* Its handle and its file's list hold one reference each; a program's verb holds a third. */
static inline bool dca_uobject_is_cleanup(struct ib_uobject *uobject)
{
	return kref_read(&uobject->ref) == 2;
}
#else
#define DCA_CAN_SEE_LEAKS false
#define dca_udata_is_cleanup(udata) false
#define dca_uobject_is_cleanup(uobject) false
#endif

#endif /* DCA_COMPAT_H */
