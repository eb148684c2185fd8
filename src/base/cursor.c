#include "base/cursor.h"

#include <inttypes.h>

#include "base/bytes.h"

struct cursor cursor_over(const void *bytes, size_t size_bytes, uint64_t file_offset, bool swap)
{
	return (struct cursor){ bytes ? bytes : "", size_bytes, file_offset, swap, false };
}

const uint8_t *cursor_bytes(struct cursor *in, uint64_t size_bytes)
{
	const uint8_t *bytes = in->at;

	if (in->overrun || size_bytes > in->left_bytes) {
		in->overrun = true;
		in->left_bytes = 0;
		return NULL;
	}
	in->at += size_bytes;
	in->left_bytes -= (size_t)size_bytes;
	in->file_offset += size_bytes;
	return bytes;
}

struct cursor cursor_take(struct cursor *in, uint64_t size_bytes)
{
	struct cursor part = *in;

	part.left_bytes = cursor_bytes(in, size_bytes) ? (size_t)size_bytes : 0;
	part.overrun = in->overrun;
	return part;
}

uint8_t cursor_u8(struct cursor *in)
{
	const uint8_t *bytes = cursor_bytes(in, 1);

	return bytes ? *bytes : 0;
}

uint16_t cursor_u16(struct cursor *in)
{
	const uint8_t *bytes = cursor_bytes(in, 2);

	return bytes ? load_u16(bytes, in->swap) : 0;
}

uint32_t cursor_u32(struct cursor *in)
{
	const uint8_t *bytes = cursor_bytes(in, 4);

	return bytes ? load_u32(bytes, in->swap) : 0;
}

uint64_t cursor_u64(struct cursor *in)
{
	const uint8_t *bytes = cursor_bytes(in, 8);

	return bytes ? load_u64(bytes, in->swap) : 0;
}

const char *cursor_text(struct cursor *in)
{
	size_t length = strnlen((const char *)in->at, in->left_bytes);
	const uint8_t *text = cursor_bytes(in, length + 1);

	return text ? (const char *)text : "";
}

struct error *cursor_check(const struct cursor *in, const char *what)
{
	if (!in->overrun)
		return NULL;
	return error_new("byte %" PRIu64 ": %s is cut short", in->file_offset, what);
}
