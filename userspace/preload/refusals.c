// SPDX-License-Identifier: GPL-2.0
/*
 * Why libibverbs or ib_core refused a verb. They give only an errno, and the driver is never
 * called, so this looks through the arguments for what they are known not to take.
 */
#include <endian.h>
#include <errno.h>
#include <netinet/in.h>
#include <unistd.h>

#include "preload.h"

#define PORT 1
#define MAX_GIDS 256
#define MAX_PLAIN_QKEY 0x7fffffff

#define PLAIN_ACCESS (((IBV_ACCESS_HUGETLB << 1) - 1) | IBV_ACCESS_OPTIONAL_RANGE)
#define QP_COMP_MASK \
	(IBV_QP_INIT_ATTR_PD | IBV_QP_INIT_ATTR_CREATE_FLAGS | IBV_QP_INIT_ATTR_SEND_OPS_FLAGS)

#define BECAUSE(why, ...) ((struct dca_abi_refusal){ DCA_REASON_##why, __VA_ARGS__ })

struct dca_abi_refusal explain_error(int error)
{
	return error == EAGAIN ? BECAUSE(cgroup) : BECAUSE(error, error);
}

static bool is_zero(const union ibv_gid *gid)
{
	return !gid->global.subnet_prefix && !gid->global.interface_id;
}

static bool is_ipv4(const union ibv_gid *gid)
{
	return IN6_IS_ADDR_V4MAPPED((const struct in6_addr *)gid->raw);
}

static bool find_gid(struct ibv_context *context, int index, union ibv_gid *gid)
{
	return !REAL(ibv_query_gid)(context, PORT, index, gid) && !is_zero(gid);
}

static int last_gid(struct ibv_context *context)
{
	int index = MAX_GIDS - 1;
	union ibv_gid gid;

	while (index && !find_gid(context, index, &gid))
		index--;
	return index;
}

struct dca_abi_refusal explain_ah(struct ibv_context *context, const struct ibv_ah_attr *attr,
				  int error)
{
	const union ibv_gid *dgid = &attr->grh.dgid;
	const uint64_t high = be64toh(dgid->global.subnet_prefix);
	const uint64_t low = be64toh(dgid->global.interface_id);
	union ibv_gid sgid;

	/* The device has been removed, and shows no GID at all. */
	if (error == EIO)
		return explain_error(error);
	if (attr->port_num != PORT)
		return BECAUSE(ah_port_num, attr->port_num, PORT);
	if (!attr->is_global)
		return BECAUSE(is_global);
	if (!find_gid(context, attr->grh.sgid_index, &sgid))
		return BECAUSE(sgid_index, attr->grh.sgid_index, last_gid(context));
	if (is_zero(dgid))
		return BECAUSE(no_dgid);
	if (is_ipv4(&sgid) != is_ipv4(dgid))
		return BECAUSE(gid_family, attr->grh.sgid_index, is_ipv4(&sgid) ? 4 : 6);
	if (error == ETIMEDOUT)
		return BECAUSE(no_neighbour, high, low);
	if (error == ENETUNREACH || error == EHOSTUNREACH || error == ENODEV)
		return BECAUSE(no_route, high, low);
	return explain_error(error);
}

struct dca_abi_refusal explain_mr(const void *addr, uint64_t iova, unsigned int access, int error)
{
	if ((iova - (uintptr_t)addr) % getpagesize())
		return BECAUSE(iova_offset, iova, (uintptr_t)addr);
	if (access & (IBV_ACCESS_REMOTE_WRITE | IBV_ACCESS_REMOTE_ATOMIC) &&
	    !(access & IBV_ACCESS_LOCAL_WRITE))
		return BECAUSE(local_write, access);
	/* Kernels differ in which of these they give for a flag. */
	if (error != EINVAL && error != EOPNOTSUPP)
		return explain_error(error);
	if (access & ~PLAIN_ACCESS)
		return BECAUSE(access_bits, access, access & ~PLAIN_ACCESS);
	if (access & IBV_ACCESS_ON_DEMAND)
		return BECAUSE(on_demand, access);
	return explain_error(error);
}

struct dca_abi_refusal explain_cq(const struct ibv_context *context, uint32_t vector, int error)
{
	if (vector >= (uint32_t)context->num_comp_vectors)
		return BECAUSE(comp_vector, vector, context->num_comp_vectors);
	return explain_error(error);
}

/* Those that every release of the provider builds. */
static uint64_t send_ops_of(enum ibv_qp_type type)
{
	const uint64_t ud = IBV_QP_EX_WITH_SEND | IBV_QP_EX_WITH_SEND_WITH_IMM;
	const uint64_t uc = ud | IBV_QP_EX_WITH_RDMA_WRITE | IBV_QP_EX_WITH_RDMA_WRITE_WITH_IMM |
			    IBV_QP_EX_WITH_BIND_MW | IBV_QP_EX_WITH_SEND_WITH_INV;

	if (type != IBV_QPT_RC)
		return type == IBV_QPT_UC ? uc : ud;
	return uc | IBV_QP_EX_WITH_RDMA_READ | IBV_QP_EX_WITH_ATOMIC_CMP_AND_SWP |
	       IBV_QP_EX_WITH_ATOMIC_FETCH_AND_ADD | IBV_QP_EX_WITH_LOCAL_INV;
}

struct dca_abi_refusal explain_qp(const struct ibv_qp_init_attr_ex *attr, int error)
{
	const enum ibv_qp_type type = attr->qp_type;

	if (type != IBV_QPT_RC && type != IBV_QPT_UC && type != IBV_QPT_UD)
		return BECAUSE(qp_type, type);
	if (!(attr->comp_mask & IBV_QP_INIT_ATTR_PD) || attr->comp_mask & ~QP_COMP_MASK)
		return BECAUSE(comp_mask, attr->comp_mask, QP_COMP_MASK);
	if (attr->comp_mask & IBV_QP_INIT_ATTR_CREATE_FLAGS && attr->create_flags)
		return BECAUSE(create_flags, attr->create_flags);
	if (error == EOPNOTSUPP && attr->comp_mask & IBV_QP_INIT_ATTR_SEND_OPS_FLAGS &&
	    attr->send_ops_flags & ~send_ops_of(type))
		return BECAUSE(send_ops_flags, attr->send_ops_flags, send_ops_of(type));
	return explain_error(error);
}

static struct dca_abi_refusal explain_attributes(const struct ibv_qp *qp,
						 const struct ibv_qp_attr *attr, int mask,
						 int error)
{
	if (mask & IBV_QP_PORT && attr->port_num != PORT)
		return BECAUSE(port_num, attr->port_num, PORT);
	if (mask & IBV_QP_STATE && attr->qp_state > IBV_QPS_ERR)
		return BECAUSE(qp_state, attr->qp_state, IBV_QPS_ERR);
	if (mask & IBV_QP_CUR_STATE && attr->cur_qp_state > IBV_QPS_ERR)
		return BECAUSE(cur_qp_state, attr->cur_qp_state, qp->state);
	/* It has no port yet, for its address to be checked against. */
	if (mask & IBV_QP_STATE && attr->qp_state == IBV_QPS_RTR && qp->state == IBV_QPS_RESET)
		return BECAUSE(transition, IBV_QPS_RTR, IBV_QPS_RESET);
	if (mask & IBV_QP_ALT_PATH)
		return BECAUSE(alt_path);
	if (error == EPERM && mask & IBV_QP_QKEY && attr->qkey > MAX_PLAIN_QKEY)
		return BECAUSE(qkey, attr->qkey, MAX_PLAIN_QKEY);
	if (mask & IBV_QP_AV)
		return explain_ah(qp->context, &attr->ah_attr, error);
	return explain_error(error);
}

struct dca_abi_refusal explain_move(const struct ibv_qp *qp, const struct ibv_qp_attr *attr,
				    int mask, int error)
{
	struct dca_abi_refusal refusal = explain_attributes(qp, attr, mask, error);

	refusal.qpn = qp->qp_num;
	return refusal;
}
