/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The bytes of the "capture" file, which rdma-dca-stat shares. Nobody saves them, so they
 * are in the host's order and may change freely, with DCA_CAPTURE_VERSION.
 *
 * The first write to an open file is a request, and starts a capture. Reads then wait for
 * records. Any further write stops it, and the file ends after the records that are left.
 * With no request the file is empty, so that "cp -r" can copy its folder.
 */
#ifndef DCA_DIAG_CAPTURE_FORMAT_H
#define DCA_DIAG_CAPTURE_FORMAT_H

#include <linux/types.h>

#define DCA_CAPTURE_VERSION 1

#define DCA_CAPTURE_MIN_BUFFER 0x10000
#define DCA_CAPTURE_MAX_BUFFER 0x40000000
/* A jumbo frame. Only a malformed packet is longer. */
#define DCA_CAPTURE_MAX_SNAP 9216
#define DCA_CAPTURE_MAX_CHOICES 32
#define DCA_CAPTURE_NAME_LEN 64

#define DCA_CAPTURE_IN 1
#define DCA_CAPTURE_OUT 2

#define DCA_CAPTURE_ANY_PID (-1)

/**
 * struct dca_capture_request - what to capture
 * @version: DCA_CAPTURE_VERSION, or the write fails with EPROTO
 * @buffer_size: bytes of records that may wait; rounded down to a power of two
 * @snap_length: the most that is kept of a frame
 * @directions: DCA_CAPTURE_IN, DCA_CAPTURE_OUT or both
 * @pid: a process in the writer's namespace, 0 for the kernel, or DCA_CAPTURE_ANY_PID
 * @qpn: QP numbers, up to the first 0; none stands for all
 * @device: names, up to the first empty one; none stands for all
 */
struct dca_capture_request {
	__u32 version;
	__u32 buffer_size;
	__u32 snap_length;
	__u32 directions;
	__s32 pid;
	__u32 qpn[DCA_CAPTURE_MAX_CHOICES];
	char device[DCA_CAPTURE_MAX_CHOICES][DCA_CAPTURE_NAME_LEN];
};

/**
 * struct dca_capture_record - precedes a device's name and an Ethernet frame, with no padding
 * @time: nanoseconds since 1970
 * @missed: the packets since the previous record for which the buffer had no room
 * @length: of the whole frame; 0 in the last record, which gives only @time and @missed
 * @kept: the bytes of the frame that follow
 * @name_len: the bytes of the name that follow
 * @direction: DCA_CAPTURE_IN or DCA_CAPTURE_OUT
 */
struct dca_capture_record {
	__u64 time;
	__u64 missed;
	__u32 length;
	__u16 kept;
	__u8 name_len;
	__u8 direction;
};

#endif /* DCA_DIAG_CAPTURE_FORMAT_H */
