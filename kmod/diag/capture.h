/* SPDX-License-Identifier: GPL-2.0 */
/* Capturing packets. capture_file.c has the buffer and its reader, and capture.c fills it. */
#ifndef DCA_DIAG_CAPTURE_H
#define DCA_DIAG_CAPTURE_H

#include <linux/fs.h>
#include <linux/kfifo.h>

#include "diag/capture_format.h"
#include "diag/ethernet.h"

/**
 * struct dca_capture - an open "capture" file to which a request has been written
 * @link: on dca_captures, until it stops
 * @request: what was asked for
 * @process: the process that @request names, held; NULL for the kernel or for any
 * @wait: for a record, or for the end
 * @read_lock: admits one reader to @fifo
 * @lock: admits one writer to @fifo, and guards the rest
 * @fifo: whole records, in the order of their times
 * @missed: the packets that found no room since the last record
 * @stopped: the last record has been written
 * @ethernet: where each frame is put together
 */
struct dca_capture {
	struct list_head link;
	struct dca_capture_request request;
	struct pid *process;
	wait_queue_head_t wait;
	struct mutex read_lock; /* held while the reader's pages fault */

	spinlock_t lock; /* innermost */
	struct kfifo fifo;
	u64 missed;
	bool stopped;
	struct dca_ethernet ethernet;
};

/* Read under RCU. */
extern struct list_head dca_captures;
extern const struct file_operations dca_capture_fops;

bool dca_capture_reserve(struct dca_capture *capture, const struct dca_capture_record *record);
void dca_capture_commit(struct dca_capture *capture, struct dca_capture_record *record,
			const char *name);

/* Bottom halves are off, and RCU is held. */
void dca_capture_departure(const struct dca_burst *burst, const struct dca_packet *pkt);
void dca_capture_arrival(struct dca_device *dev, const struct dca_packet *pkt,
			 const struct sk_buff *skb, unsigned int udp_offset);

#endif /* DCA_DIAG_CAPTURE_H */
