#include "output/export/protobuf.h"

#define LONGEST_VARINT 10

enum wire_type {
	WIRE_VARINT = 0,
	WIRE_BYTES = 2,
};

static size_t encode_varint(char *into, uint64_t value)
{
	size_t size = 0;

	for (; value >= 0x80; value >>= 7)
		into[size++] = (char)(value | 0x80);
	into[size++] = (char)value;
	return size;
}

static void add_varint(struct buffer *into, uint64_t value)
{
	char *at = buffer_reserve(into, LONGEST_VARINT);

	into->size += encode_varint(at, value);
}

void proto_add_number(struct buffer *into, unsigned field, uint64_t value)
{
	add_varint(into, field << 3 | WIRE_VARINT);
	add_varint(into, value);
}

void proto_add_text(struct buffer *into, unsigned field, const char *text)
{
	if (!text)
		return;

	size_t opened = proto_open(into, field);
	buffer_add_text(into, text);
	proto_close(into, opened);
}

/* Most lengths fit in the one byte that is kept for them. */
size_t proto_open(struct buffer *into, unsigned field)
{
	add_varint(into, field << 3 | WIRE_BYTES);
	buffer_add_char(into, 0);
	return into->size;
}

void proto_close(struct buffer *into, size_t opened)
{
	char length[LONGEST_VARINT];
	size_t content_bytes = into->size - opened,
	       length_bytes = encode_varint(length, content_bytes);

	if (length_bytes > 1) {
		buffer_reserve(into, length_bytes);
		memmove(into->data + opened + length_bytes - 1, into->data + opened, content_bytes);
		into->size += length_bytes - 1;
	}
	memcpy(into->data + opened - 1, length, length_bytes);
}
