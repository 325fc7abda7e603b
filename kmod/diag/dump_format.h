/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The bytes of a dump, which rdma-dca-stat shares. docs/dumps.md explains them.
 *
 * A reply is a run of pages, and a page is a header and whole segments. What a
 * record holds is not here: the reply itself says, in FIELD and WORD segments.
 * So a new field, word, resource or segment type needs no new version.
 */
#ifndef DCA_DIAG_DUMP_FORMAT_H
#define DCA_DIAG_DUMP_FORMAT_H

#include <linux/types.h>

#define DCA_DUMP_MAGIC 0x44414344 /* "DCAD" */
#define DCA_DUMP_VERSION 1
#define DCA_DUMP_ALIGN 8
#define DCA_DUMP_NAME_LEN 32

#define DCA_DUMP_MIN_PAGE 1024
#define DCA_DUMP_DEFAULT_PAGE 4096
#define DCA_DUMP_MAX_PAGE 1048576

/* As a count: as many as there are. */
#define DCA_DUMP_ALL 0xffffffffU

#define DCA_PAGE_MORE 1

/* @length takes in this header. @crc is Ethernet's CRC-32 of what follows it. */
struct dca_page_header {
	__le32 magic;
	__le16 version;
	__le16 flags;
	__le32 sequence;
	__le32 length;
	__le32 crc;
	__le32 reserved;
};

enum dca_segment_type {
	DCA_SEG_INFO = 1,
	DCA_SEG_COMMAND,
	DCA_SEG_MENU,
	DCA_SEG_FIELD,
	DCA_SEG_WORD,
	DCA_SEG_RESOURCE,
	DCA_SEG_REFERENCE,
	DCA_SEG_ERROR,
	DCA_SEG_TERMINATE,
};

/* @length takes in this header, and is a multiple of DCA_DUMP_ALIGN. A body below follows. */
struct dca_segment_header {
	__le32 length;
	__le32 type;
};

enum dca_dump_resource {
	DCA_DUMP_MENU,
	DCA_DUMP_FULL_QPC,
	DCA_DUMP_FULL_CQC,
	DCA_DUMP_FULL_SRQC,
	DCA_DUMP_MKEY,
	DCA_DUMP_HW_SQPC,
	DCA_DUMP_HW_RQPC,
	DCA_DUMP_SND_BUFF,
	DCA_DUMP_RCV_BUFF,
	DCA_DUMP_SRQ_BUFF,
	DCA_DUMP_CQ_BUFF,
	DCA_DUMP_RDB,
	DCA_DUMP_FULL_EQC,
	DCA_DUMP_EQ_BUFF,
	DCA_DUMP_DROP_BUFF,
	DCA_DUMP_SNAPSHOTS,
	DCA_NR_DUMP_RESOURCES
};

struct dca_info_body {
	__le64 time_ns;
	char device[64];
	char kernel[64];
};

/* The key that was asked for. */
struct dca_command_body {
	__le32 resource;
	__le32 index1;
	__le32 index2;
	__le32 count1;
	__le32 count2;
	__le32 page_size;
};

/* A key takes an index, and the count that goes with it, if the index has a name here. */
struct dca_menu_body {
	__le32 resource;
	__le16 record_size;
	__le16 item_size;
	char name[DCA_DUMP_NAME_LEN];
	char index1[DCA_DUMP_NAME_LEN];
	char index2[DCA_DUMP_NAME_LEN];
};

enum dca_field_format {
	DCA_FORMAT_DECIMAL,
	DCA_FORMAT_HEX,
	DCA_FORMAT_BOOL,
	DCA_FORMAT_TIME,
	DCA_FORMAT_TEXT,
	DCA_FORMAT_GID,
	DCA_FORMAT_WORD,
	DCA_FORMAT_FLAGS,
};

/* With @in_item, @offset is within each of the items that follow the record. */
struct dca_field_body {
	__le32 resource;
	__le16 offset;
	__le16 size;
	__u8 format;
	__u8 in_item;
	__le16 words;
	__le32 reserved;
	char name[DCA_DUMP_NAME_LEN];
};

/* The name of @value, or of that flag, in the fields whose set is @words. */
struct dca_word_body {
	__le32 words;
	__le32 value;
	char name[DCA_DUMP_NAME_LEN];
};

/* The record follows, and then @items items. */
struct dca_resource_body {
	__le32 resource;
	__le32 items;
};

/* What else to ask for, about the record before it. */
struct dca_reference_body {
	__le32 resource;
	__le32 index1;
	char name[DCA_DUMP_NAME_LEN];
};

enum dca_dump_error {
	DCA_DUMP_NO_SUCH_TYPE = 1,
	DCA_DUMP_NO_SUCH_OBJECT,
	DCA_DUMP_NO_SUCH_ENTRY,
	DCA_DUMP_BAD_KEY,
};

struct dca_error_body {
	__le32 code;
	char text[92];
};

#endif /* DCA_DIAG_DUMP_FORMAT_H */
