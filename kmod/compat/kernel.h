/* SPDX-License-Identifier: GPL-2.0 */
/* The core kernel's interfaces, where they are missing or older. */
#ifndef DCA_COMPAT_KERNEL_H
#define DCA_COMPAT_KERNEL_H

#include <linux/ctype.h>
#include <linux/file.h>
#include <linux/memcontrol.h>
#include <linux/mm.h>
#include <linux/mmu_notifier.h>
#include <linux/list_lru.h>
#include <linux/rbtree.h>
#include <linux/sched/mm.h>
#include <linux/seq_file.h>
#include <linux/slab.h>
#include <linux/string_helpers.h>
#include <linux/timer.h>
#include <linux/uaccess.h>
#include <linux/workqueue.h>

#ifndef struct_group
#define struct_group(name, members...) union { struct { members }; struct { members } name; }
#endif

#ifndef try_cmpxchg
#define try_cmpxchg(ptr, old, new) ({				\
	typeof(ptr) __old = (old);				\
	typeof(*__old) __expected = *__old;			\
								\
	(*__old = cmpxchg(ptr, __expected, new)) == __expected;	\
})
#endif

#ifndef TASK_SIZE_MAX
#define TASK_SIZE_MAX TASK_SIZE
#endif

#ifndef HAVE_SYSTEM_DFL_WQ
#define system_dfl_wq system_unbound_wq
#endif

#ifndef HAVE_VMA_SET_FILE
static inline void vma_set_file(struct vm_area_struct *vma, struct file *file)
{
	struct file *old = vma->vm_file;

	vma->vm_file = get_file(file);
	fput(old);
}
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
#ifdef HAVE_SHRINKER_NAME
	return register_shrinker(shrinker, KBUILD_MODNAME);
#else
	return register_shrinker(shrinker);
#endif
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

#ifndef HAVE_GUP_WITHOUT_VMAS
#define get_user_pages_remote(mm, start, count, flags, pages, locked) \
	get_user_pages_remote(mm, start, count, flags, pages, NULL, locked)
#endif

#ifndef HAVE_KMEM_CACHE_ALLOC_LRU
#define kmem_cache_alloc_lru(cache, lru, gfp) kmem_cache_alloc(cache, gfp)
#endif

/* The real one needs a symbol for use in interrupts. We call it only from tasks. */
#if defined(CONFIG_MEMCG) && !defined(HAVE_INT_ACTIVE_MEMCG)
#define set_active_memcg(memcg) xchg(&current->active_memcg, memcg)
#endif

#ifndef HAVE_RB_FIND
static inline struct rb_node *rb_find(const void *key, const struct rb_root *tree,
				      int (*compare)(const void *key, const struct rb_node *node))
{
	struct rb_node *node = tree->rb_node;

	while (node && compare(key, node))
		node = compare(key, node) < 0 ? node->rb_left : node->rb_right;
	return node;
}

static inline void rb_add(struct rb_node *new, struct rb_root *tree,
			  bool (*is_before)(struct rb_node *node, const struct rb_node *other))
{
	struct rb_node **slot, *above = NULL;

	for (slot = &tree->rb_node; *slot;
	     slot = is_before(new, above) ? &above->rb_left : &above->rb_right)
		above = *slot;
	rb_link_node(new, above, slot);
	rb_insert_color(new, tree);
}
#endif

#ifdef CONFIG_MMU_NOTIFIER
/* Other events move pages that are not pinned, and an exiting process unmaps everything. */
static inline bool dca_mmu_event_unmaps(struct mmu_interval_notifier *notifier,
					const struct mmu_notifier_range *range,
					unsigned long sequence)
{
	mmu_interval_set_seq(notifier, sequence);
	return range->event == MMU_NOTIFY_UNMAP && atomic_read(&range->mm->mm_users);
}
#else
#define mmu_interval_notifier_insert(notifier, mm, start, length, ops) ((void)(ops), 0)
#define mmu_interval_notifier_remove(notifier) do {} while (0)
#define mmu_interval_read_begin(notifier) 0
#define mmu_interval_read_retry(notifier, sequence) false
#define mmu_interval_set_seq(notifier, sequence) do {} while (0)
#define dca_mmu_event_unmaps(notifier, range, sequence) false
#endif

#ifndef lockdep_assert
#define lockdep_assert(condition) do {} while (0)
#endif

/* Only for our one set of flags: octal for all but printable ASCII, and for @also. */
#ifndef HAVE_SEQ_ESCAPE_STR
#define seq_escape_str(m, text, flags, also) dca_seq_escape(m, text, also)

static inline void dca_seq_escape(struct seq_file *m, const char *text, const char *also)
{
	for (; *text; text++) {
		if (isascii(*text) && isprint(*text) && !strchr(also, *text))
			seq_putc(m, *text);
		else
			seq_printf(m, "\\%03o", (u8)*text);
	}
}
#endif

#endif /* DCA_COMPAT_KERNEL_H */
