// SPDX-License-Identifier: GPL-2.0
/*
 * Offers each packet to the captures. One that leaves is encoded for them, a train as the
 * packets that it stands for, and one from the wire is copied as it came. A local packet
 * is offered once, as it leaves, on behalf of both its ends.
 *
 * Kernel users name memory by kernel addresses, in their headers and in their payloads. So
 * their packets are *concealed*: cut after the transport headers, with the address hashed.
 */
#include <linux/udp.h>
#include <linux/unaligned.h>

#include "core/conceal.h"
#include "diag/capture.h"
#include "pool/pool.h"
#include "transport/qp.h"
#include "transport/tx.h"
#include "transport/udp_tx.h"
#include "verbs/multicast.h"
#include "wire/psn.h"

/* A BTH and an AtomicETH. */
#define LONGEST_HEADERS 40

/**
 * struct capture_end - where a packet comes from, or goes to
 * @dev: NULL if that is not one of our devices
 * @qpn: its QP, which need not exist
 * @exists: that QP does
 * @process: its owner, or NULL for the kernel; not held, and only compared
 */
struct capture_end {
	struct dca_device *dev;
	u32 qpn;
	bool exists;
	const struct pid *process;
};

static struct capture_end find_end(struct dca_device *dev, u32 qpn)
{
	struct dca_qp *qp = dev ? dca_table_get(dev, DCA_TABLE_QP, qpn) : NULL;
	struct capture_end end = { .dev = dev, .qpn = qpn, .exists = qp };

	if (qp) {
		end.process = qp->pool->task;
		dca_qp_put(qp);
	}
	return end;
}

static bool lists_device(const struct dca_capture_request *request, const struct dca_device *dev)
{
	unsigned int i;

	for (i = 0; i < DCA_CAPTURE_MAX_CHOICES && request->device[i][0]; i++)
		if (!strcmp(request->device[i], dev->account->name))
			return true;
	return !i;
}

static bool lists_qp(const struct dca_capture_request *request, u32 qpn)
{
	unsigned int i;

	for (i = 0; i < DCA_CAPTURE_MAX_CHOICES && request->qpn[i]; i++)
		if (request->qpn[i] == qpn)
			return true;
	return !i;
}

static bool selects(const struct dca_capture *capture, const struct capture_end *end, u8 direction)
{
	const struct dca_capture_request *request = &capture->request;

	if (!end->dev || !(request->directions & direction))
		return false;
	if (request->pid != DCA_CAPTURE_ANY_PID &&
	    (!end->exists || end->process != capture->process))
		return false;
	return lists_device(request, end->dev) && lists_qp(request, end->qpn);
}

/* Management datagrams hold no addresses. */
static bool is_kernel_user(const struct capture_end *end)
{
	return end->exists && !end->process && end->qpn != DCA_GSI_QPN;
}

/* A QP that has gone may have been a kernel user's. */
static bool has_gone(const struct capture_end *end)
{
	return !end->exists && dca_table_has_issued(end->dev, DCA_TABLE_QP, end->qpn);
}

static bool has_address(const struct dca_header *hdr)
{
	return hdr->flags & (DCA_RETH | DCA_ATOMIC_ETH);
}

/**
 * struct offer - a packet, as one capture is to have it
 * @end: the end that the capture selected
 * @direction: the way that the packet goes there
 * @hdr: its transport headers
 * @bth: where they start, counted from the IP header
 * @len: its length, counted from the IP header
 * @conceal: it may be a kernel user's, whatever its headers say
 */
struct offer {
	const struct capture_end *end;
	u8 direction;
	const struct dca_header *hdr;
	u32 bth;
	u32 len;
	bool conceal;
};

/* A program may be talking to a kernel user on the wire. */
static bool is_concealed(const struct offer *offer)
{
	return offer->conceal || (has_address(offer->hdr) && offer->hdr->va >= TASK_SIZE_MAX);
}

/* Sizes @record. Returns whether there is room for it. */
static bool begin(struct dca_capture *capture, const struct offer *offer,
		  struct dca_capture_record *record)
{
	u32 len = offer->len;

	if (is_concealed(offer))
		len = min_t(u32, len, offer->bth + dca_header_len(offer->hdr));

	*record = (struct dca_capture_record){
		.length = ETH_HLEN + offer->len,
		.kept = min_t(u32, ETH_HLEN + len, capture->request.snap_length),
		.name_len = strnlen(offer->end->dev->account->name, DCA_CAPTURE_NAME_LEN - 1),
		.direction = offer->direction,
	};
	return dca_capture_reserve(capture, record);
}

/* The frame is in capture->ethernet. */
static void finish(struct dca_capture *capture, const struct offer *offer,
		   struct dca_capture_record *record)
{
	const struct dca_device *dev = offer->end->dev;
	const u32 at = offer->bth + DCA_BTH_LEN + (offer->hdr->flags & DCA_FETH ? sizeof(u32) : 0);

	if (is_concealed(offer) && has_address(offer->hdr) &&
	    at + sizeof(u64) <= sizeof(capture->ethernet.ip))
		put_unaligned_be64(dca_conceal(dev->kernel_pool, offer->hdr->va),
				   capture->ethernet.ip + at);
	dca_capture_commit(capture, record, dev->account->name);
}

/* Gives @pkt the headers of the packet at @index of @train. */
static void split_header(struct dca_packet *pkt, const struct dca_packet *train, u32 index)
{
	const bool last = index == train->span - 1;
	const struct dca_header *whole = &train->hdr;
	struct dca_header *hdr = &pkt->hdr;

	dca_header_choose(hdr, whole->opcode & DCA_SERVICE_MASK, whole->kind,
			  whole->flags & ~((index ? DCA_FIRST : 0) | (last ? 0 : DCA_LAST)));
	hdr->psn = dca_psn_add(whole->psn, index);
	hdr->length = last ? whole->length - index * train->mtu : train->mtu;
	hdr->solicited = last && whole->solicited;
	hdr->ack_request = last && whole->ack_request;
}

static void add_departure(struct dca_capture *capture, struct offer *offer,
			  const struct dca_burst *burst, const struct dca_packet *train)
{
	struct dca_capture_record record;
	struct dca_packet pkt = *train;
	struct ethhdr header;
	u32 i;

	dca_ethernet_address(&header, burst);

	spin_lock(&capture->lock);
	capture->ethernet.header = header;
	for (i = 0; i < train->span; i++) {
		if (i)
			dca_buffer_advance(&pkt.payload, train->mtu);
		if (train->span > 1)
			split_header(&pkt, train, i);

		offer->hdr = &pkt.hdr;
		offer->len = dca_datagram_len(burst->av, &pkt.hdr);
		offer->bth = offer->len - dca_wire_len(&pkt.hdr);
		if (!begin(capture, offer, &record))
			continue;
		dca_ethernet_encode(&capture->ethernet, burst, &pkt);
		finish(capture, offer, &record);
	}
	spin_unlock(&capture->lock);
}

void dca_capture_departure(const struct dca_burst *burst, const struct dca_packet *pkt)
{
	const struct dca_qp *qp = burst->qp;
	const struct capture_end from = { dca_qp_dev(qp), qp->ibqp.qp_num, true, qp->pool->task };
	const struct capture_end to = find_end(burst->local, pkt->hdr.qpn);
	struct dca_capture *capture;

	list_for_each_entry_rcu(capture, &dca_captures, link) {
		const bool out = selects(capture, &from, DCA_CAPTURE_OUT);
		struct offer offer = {
			.end = out ? &from : &to,
			.direction = out ? DCA_CAPTURE_OUT : DCA_CAPTURE_IN,
			.conceal = is_kernel_user(&from) || is_kernel_user(&to),
		};

		if (out || selects(capture, &to, DCA_CAPTURE_IN))
			add_departure(capture, &offer, burst, pkt);
	}
}

/* Reads as much as it can of headers that nobody has checked yet. */
static void peek_header(struct dca_header *hdr, const struct sk_buff *skb, u32 bth)
{
	u8 bytes[LONGEST_HEADERS] = {};

	skb_copy_bits(skb, bth, bytes, min_t(u32, skb->len - bth, sizeof(bytes)));
	dca_header_parse(hdr, bytes, skb->len - bth);
}

/* The IP stack hands our own multicast packets back to us. This finds who sent one. */
static struct capture_end find_echo(const struct dca_packet *pkt, const struct sk_buff *skb, u32 qpn)
{
	const struct dca_gid *gid = NULL;

	if (skb->pkt_type == PACKET_LOOPBACK)
		gid = dca_gid_reached_from(skb->dev, pkt->sgid);
	return find_end(gid ? gid->dev : NULL, qpn);
}

static bool selects_member(const struct dca_capture *capture, struct dca_device *dev,
			   const struct dca_group *group)
{
	struct capture_end member;
	unsigned int i;

	for (i = 0; group && i < DCA_MAX_GROUP_QPS; i++) {
		member = find_end(dev, READ_ONCE(group->qpn[i]));
		if (member.exists && selects(capture, &member, DCA_CAPTURE_IN))
			return true;
	}
	return false;
}

/* Of @pkt, only the GIDs are known. @skb starts at its IP header, and has a UDP header. */
void dca_capture_arrival(struct dca_device *dev, const struct dca_packet *pkt,
			 const struct sk_buff *skb, unsigned int udp_offset)
{
	const struct dca_group *group = NULL;
	struct dca_capture_record record;
	struct dca_capture *capture;
	struct dca_header hdr;
	struct capture_end from, to;
	struct offer offer = {
		.end = &to,
		.direction = DCA_CAPTURE_IN,
		.hdr = &hdr,
		.bth = udp_offset + sizeof(struct udphdr),
		.len = skb->len,
	};

	peek_header(&hdr, skb, offer.bth);
	from = find_echo(pkt, skb, hdr.src_qpn);
	to = find_end(dev, hdr.qpn);
	if (hdr.qpn == DCA_MULTICAST_QPN)
		group = dca_group_find(dev, pkt->dgid);
	offer.conceal = is_kernel_user(&from) || is_kernel_user(&to) || (!group && has_gone(&to));

	list_for_each_entry_rcu(capture, &dca_captures, link) {
		if (selects(capture, &from, DCA_CAPTURE_OUT))
			continue;
		if (!selects(capture, &to, DCA_CAPTURE_IN) && !selects_member(capture, dev, group))
			continue;

		spin_lock(&capture->lock);
		if (begin(capture, &offer, &record)) {
			dca_ethernet_copy(&capture->ethernet, skb, record.kept);
			finish(capture, &offer, &record);
		}
		spin_unlock(&capture->lock);
	}
}
