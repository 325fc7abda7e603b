/* SPDX-License-Identifier: GPL-2.0 */
/* ib_core's interfaces, where they are missing or older. */
#ifndef DCA_COMPAT_RDMA_H
#define DCA_COMPAT_RDMA_H

#include <rdma/ib_verbs.h>
#include <rdma/uverbs_ioctl.h>

#ifndef HAVE_USES_VIRT_DMA
#error "rdma_dca needs Linux 5.11, or 5.10 with its stable updates"
#endif

#ifdef HAVE_U32_PORT
#define dca_port_t u32
#else
#define dca_port_t u8
#endif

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

#ifdef HAVE_UMEM_SGT_APPEND
#define dca_umem_table(umem) (&(umem)->sgt_append.sgt)
#else
#define dca_umem_table(umem) (&(umem)->sg_head)
#endif

/* Where ib_core enables no command by itself, it still leaves out those that have no op. */
static inline void dca_enable_usual_commands(struct ib_device *ibdev)
{
#ifdef HAVE_UVERBS_EX_CMD_MASK
	ibdev->uverbs_cmd_mask = ~(BIT_ULL(IB_USER_VERBS_CMD_POLL_CQ) |
				   BIT_ULL(IB_USER_VERBS_CMD_POST_RECV) |
				   BIT_ULL(IB_USER_VERBS_CMD_POST_SRQ_RECV));
	ibdev->uverbs_ex_cmd_mask = U64_MAX;
#endif
}

static inline void dca_set_device_group(struct ib_device *ibdev,
					const struct attribute_group *group)
{
#ifdef HAVE_DEVICE_GROUP
	ibdev->ops.device_group = group;
#else
	rdma_set_device_sysfs_group(ibdev, group);
#endif
}

static inline void dca_allow_user_unregister(struct ib_device_attr *attr)
{
#ifdef HAVE_KERNEL_CAP_FLAGS
	attr->kernel_cap_flags |= IBK_ALLOW_USER_UNREG;
#else
	attr->device_cap_flags |= IB_DEVICE_ALLOW_USER_UNREG;
#endif
}

#define DCA_ACCESS_ON_DEMAND (IS_ENABLED(CONFIG_MMU_NOTIFIER) ? IB_ACCESS_ON_DEMAND : 0)

/* The user ABI's bits for flush and atomic write, which only newer kernels name. */
#define DCA_ODP_SUPPORT_NEW_VERBS (BIT(6) | BIT(7))

static inline void dca_allow_on_demand(struct ib_device_attr *attr)
{
#ifdef HAVE_KERNEL_CAP_FLAGS
	attr->kernel_cap_flags |= IBK_ON_DEMAND_PAGING;
#else
	attr->device_cap_flags |= IB_DEVICE_ON_DEMAND_PAGING;
#endif
}

#ifdef HAVE_CREATE_USER_AH
#define DCA_CREATE_AH_OPS(create) .create_ah = create, .create_user_ah = create
#else
#define DCA_CREATE_AH_OPS(create) .create_ah = create
#endif

/* The older op is also asked for the device's own counters, as port 0. */
#ifndef HAVE_ALLOC_HW_PORT_STATS
#define alloc_hw_port_stats alloc_hw_stats
#endif

/* An array of these is laid out as the array of names that the older function takes. */
#ifndef HAVE_RDMA_STAT_DESC
struct rdma_stat_desc {
	const char *name;
};

#define rdma_alloc_hw_stats_struct(descs, count, lifespan) \
	rdma_alloc_hw_stats_struct((const char *const *)(descs), count, lifespan)
#endif

#ifndef HAVE_RDMA_GET_UDP_SPORT
#define rdma_get_udp_sport(label, qpn, peer_qpn) \
	rdma_flow_label_to_udp_sport((label) ?: rdma_calc_flow_label(qpn, peer_qpn))
#endif

#ifndef HAVE_QP_ATTR_STANDARD_BITS
#define IB_QP_ATTR_STANDARD_BITS (IB_QP_DEST_QPN | (IB_QP_DEST_QPN - 1))
#endif

/* Defines @name, the ops for a struct dca_qp, which starts with its struct ib_qp. */
#ifdef HAVE_SIZE_IB_QP
#define DCA_DEFINE_QP_OPS(name, create, destroy)          \
	const struct ib_device_ops name = {               \
		.create_qp = create,                      \
		.destroy_qp = destroy,                    \
		INIT_RDMA_OBJ_SIZE(ib_qp, dca_qp, ibqp),  \
	}
#else
/* The older ib_core leaves the allocation to us, and fills it in only afterwards. */
static inline struct ib_qp *
dca_allocate_qp(size_t size, struct ib_pd *pd, struct ib_qp_init_attr *init, struct ib_udata *udata,
		int (*create)(struct ib_qp *, struct ib_qp_init_attr *, struct ib_udata *))
{
	struct ib_qp *qp = kzalloc(size, GFP_KERNEL);
	int err;

	if (!qp)
		return ERR_PTR(-ENOMEM);

	qp->device = pd->device;
	qp->pd = pd;
	qp->qp_type = init->qp_type;
	qp->send_cq = init->send_cq;
	qp->recv_cq = init->recv_cq;
	qp->srq = init->srq;
	err = create(qp, init, udata);
	if (!err)
		return qp;
	kfree(qp);
	return ERR_PTR(err);
}

static inline int dca_free_qp(struct ib_qp *qp, int destroy_result)
{
	if (!destroy_result)
		kfree(qp);
	return destroy_result;
}

#define DCA_DEFINE_QP_OPS(name, create, destroy)                                               \
	static struct ib_qp *create##_op(struct ib_pd *pd, struct ib_qp_init_attr *init,       \
					 struct ib_udata *udata)                               \
	{ return dca_allocate_qp(sizeof(struct dca_qp), pd, init, udata, create); }            \
	static int destroy##_op(struct ib_qp *qp, struct ib_udata *udata)                      \
	{ return dca_free_qp(qp, destroy(qp, udata)); }                                        \
	const struct ib_device_ops name = { .create_qp = create##_op, .destroy_qp = destroy##_op }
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

#endif /* DCA_COMPAT_RDMA_H */
