// SPDX-License-Identifier: GPL-2.0
#include <linux/igmp.h>
#include <net/ipv6.h>

#include "verbs/context.h"
#include "verbs/multicast.h"

/* Under RCU or the device's groups_lock. */
struct dca_group *dca_group_find(struct dca_device *dev, const struct in6_addr *gid)
{
	struct dca_group *group;

	list_for_each_entry_rcu(group, &dev->groups, link, lockdep_is_held(&dev->groups_lock))
		if (ipv6_addr_equal(&group->gid, gid))
			return group;
	return NULL;
}

/* Joins as a program would, so that the netdev's filter and the switches hear of it. */
static int ip_join(struct dca_device *dev, struct dca_group *group)
{
	const bool ipv4 = ipv6_addr_v4mapped(&group->gid);
	struct ip_mreqn join4 = { { group->gid.s6_addr32[3] }, {}, dev->netdev->ifindex };
	struct ipv6_mreq join6 = { group->gid, dev->netdev->ifindex };
	struct socket *sock;
	int err;

	err = sock_create_kern(dev->net, ipv4 ? AF_INET : AF_INET6, SOCK_DGRAM, 0, &sock);
	if (err)
		return err;

	/* Not MCAST_JOIN_GROUP, whose layout would depend on the caller's word size. */
	if (ipv4)
		err = sock->ops->setsockopt(sock, SOL_IP, IP_ADD_MEMBERSHIP, KERNEL_SOCKPTR(&join4),
					    sizeof(join4));
	else
		err = sock->ops->setsockopt(sock, SOL_IPV6, IPV6_ADD_MEMBERSHIP,
					    KERNEL_SOCKPTR(&join6), sizeof(join6));
	if (err)
		sock_release(sock);
	else
		group->socket = sock;
	return err;
}

static struct dca_group *group_create(struct dca_device *dev, const struct in6_addr *gid)
{
	struct dca_group *group;
	int err;

	lockdep_assert_held(&dev->groups_lock);

	err = dca_usage_charge(dev->account, DCA_RES_MCG, 1);
	if (err)
		return ERR_PTR(err);

	err = -ENOMEM;
	group = kzalloc(sizeof(*group), GFP_KERNEL);
	if (!group)
		goto err_uncharge;
	group->gid = *gid;
	err = ip_join(dev, group);
	if (err)
		goto err_free;

	list_add_rcu(&group->link, &dev->groups);
	return group;

err_free:
	kfree(group);
err_uncharge:
	dca_usage_sub(dev->account, DCA_RES_MCG, 1);
	return ERR_PTR(err);
}

static void group_destroy(struct dca_device *dev, struct dca_group *group)
{
	lockdep_assert_held(&dev->groups_lock);

	list_del_rcu(&group->link);
	sock_release(group->socket);
	dca_usage_sub(dev->account, DCA_RES_MCG, 1);
	kfree_rcu(group, rcu);
}

static u32 *find_member(struct dca_group *group, u32 qpn)
{
	u32 *member;

	for (member = group->qpn; member < group->qpn + DCA_MAX_GROUP_QPS; member++)
		if (*member == qpn)
			return member;
	return NULL;
}

static int join(struct dca_device *dev, const struct in6_addr *gid, u32 qpn)
{
	struct dca_group *group = dca_group_find(dev, gid) ?: group_create(dev, gid);
	u32 *place;

	lockdep_assert_held(&dev->groups_lock);

	if (IS_ERR(group))
		return PTR_ERR(group);

	place = find_member(group, qpn) ?: find_member(group, 0);
	if (!place)
		return -ENOMEM;
	WRITE_ONCE(*place, qpn);
	if (!group->joins[place - group->qpn]++)
		group->members++;
	return 0;
}

static int leave(struct dca_device *dev, const struct in6_addr *gid, u32 qpn)
{
	struct dca_group *group = dca_group_find(dev, gid);
	u32 *member = group ? find_member(group, qpn) : NULL;

	lockdep_assert_held(&dev->groups_lock);

	if (!member)
		return -EINVAL;
	if (--group->joins[member - group->qpn])
		return 0;

	WRITE_ONCE(*member, 0);
	if (!--group->members)
		group_destroy(dev, group);
	return 0;
}

static int change_membership(struct ib_qp *ibqp, const union ib_gid *gid,
			     int (*change)(struct dca_device *, const struct in6_addr *, u32))
{
	struct dca_device *dev = to_dca_dev(ibqp->device);
	int err;

	mutex_lock(&dev->groups_lock);
	err = change(dev, (const struct in6_addr *)gid, ibqp->qp_num);
	mutex_unlock(&dev->groups_lock);
	return err;
}

static int dca_attach_mcast(struct ib_qp *ibqp, union ib_gid *gid, u16 lid)
{
	return dca_check_feature(to_dca_pd(ibqp->pd)->pool, "attach_mcast", multicast) ?:
	       change_membership(ibqp, gid, join);
}

static int dca_detach_mcast(struct ib_qp *ibqp, union ib_gid *gid, u16 lid)
{
	return change_membership(ibqp, gid, leave);
}

const struct ib_device_ops dca_multicast_ops = {
	.attach_mcast = dca_attach_mcast,
	.detach_mcast = dca_detach_mcast,
};
