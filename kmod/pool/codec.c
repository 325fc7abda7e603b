// SPDX-License-Identifier: GPL-2.0
#include <linux/minmax.h>
#include <linux/string.h>

#include "pool/codec.h"

#define VARINT_BITS 7
#define VARINT_MORE 0x80

struct writer {
	u8 *code;
	size_t room;
	size_t len;
};

static void put_varint(struct writer *w, u64 value)
{
	do {
		u8 byte = value % VARINT_MORE;

		value >>= VARINT_BITS;
		if (w->len < w->room)
			w->code[w->len] = value ? byte | VARINT_MORE : byte;
		w->len++;
	} while (value);
}

static u64 get_varint(const u8 **code, const u8 *end)
{
	unsigned int shift;
	u64 value = 0;

	for (shift = 0; shift < 64 && *code < end; shift += VARINT_BITS) {
		u8 byte = *(*code)++;

		value |= (u64)(byte % VARINT_MORE) << shift;
		if (byte < VARINT_MORE)
			break;
	}
	return value;
}

/* Small steps get short varints, whichever their sign. */
static u64 zigzag(u64 step)
{
	return (step << 1) ^ -(step >> 63);
}

static u64 unzigzag(u64 value)
{
	return (value >> 1) ^ -(value & 1);
}

/**
 * dca_encode() - describe a page
 * @shape: the page's geometry
 * @page: its contents
 * @code: where the description goes
 * @room: the size of @code; with 0, the page is only measured
 *
 * Return: the length of the whole description, which is 0 for a page of zeros.
 * If that is more than @room, @code is of no use.
 */
size_t dca_encode(struct dca_shape shape, const u64 *page, u8 *code, size_t room)
{
	const u32 columns = shape.stride / sizeof(u64), rows = shape.size / shape.stride;
	struct writer w = { .code = code, .room = room };
	u64 last = 0, zeros = 0;
	u32 column, row, first;

	for (column = 0; column < columns; column++, page++) {
		for (row = 0; row < rows;) {
			u64 step = page[(size_t)row * columns] - last;

			if (!page[(size_t)row * columns]) {
				zeros++;
				row++;
				continue;
			}

			first = row;
			for (; row < rows && page[(size_t)row * columns] == last + step; row++)
				last += step;

			if (zeros)
				put_varint(&w, zeros << 1);
			zeros = 0;
			put_varint(&w, (u64)(row - first) << 1 | 1);
			put_varint(&w, zigzag(step));
		}
	}
	return w.len;
}

/**
 * dca_decode() - rebuild part of a page, in time that follows @code_len and @len
 * @shape: the page's geometry
 * @code: its description; whatever this holds, only @out is written
 * @code_len: the length of @code
 * @offset: where in the page to start, a multiple of 8
 * @out: where the bytes go
 * @len: how many, a multiple of 8
 */
void dca_decode(struct dca_shape shape, const u8 *code, size_t code_len, u32 offset, u64 *out,
		u32 len)
{
	const u32 columns = shape.stride / sizeof(u64), rows = shape.size / shape.stride;
	const u32 from = offset / sizeof(u64), to = from + len / sizeof(u64);
	const u8 *end = code + code_len;
	u64 last = 0;
	u32 pos = 0;

	memset(out, 0, len);

	while (code < end && pos < columns * rows) {
		u64 head = get_varint(&code, end);
		u32 count = min_t(u64, head >> 1, columns * rows - pos);

		if (head & 1) {
			u64 step = unzigzag(get_varint(&code, end));
			u32 word = pos % rows * columns + pos / rows;
			u32 i = word < from ? (from - word + columns - 1) / columns : 0;

			for (; i < count && word + i * columns < to; i++)
				out[word + i * columns - from] = last + (i + 1) * step;
			last += count * step;
		}
		pos += count;
	}
}
