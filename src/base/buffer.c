#include "base/buffer.h"

#include <stdio.h>

void buffer_deinit(struct buffer *buffer)
{
	free(buffer->data);
	*buffer = (struct buffer){ 0 };
}

void buffer_grow(struct buffer *buffer, size_t more_bytes)
{
	/* With a 32-bit size_t, a length from a file could wrap the sum. */
	uint64_t needed_bytes = (uint64_t)buffer->size + more_bytes + 64;

	buffer->capacity = MAX((size_t)MIN(needed_bytes, SIZE_MAX), buffer->capacity * 2);
	buffer->data = memory_resize(buffer->data, buffer->capacity, 1);
}

void buffer_add_unsigned(struct buffer *buffer, uint64_t value)
{
	char digits[20];
	size_t first = sizeof(digits);

	do {
		digits[--first] = (char)('0' + value % 10);
		value /= 10;
	} while (value);
	buffer_add(buffer, digits + first, sizeof(digits) - first);
}

void buffer_add_signed(struct buffer *buffer, int64_t value)
{
	if (value < 0)
		buffer_add_char(buffer, '-');
	buffer_add_unsigned(buffer, value < 0 ? -(uint64_t)value : (uint64_t)value);
}

void buffer_repeat(struct buffer *buffer, const char *text, size_t times)
{
	size_t size_bytes = strlen(text);

	while (times--)
		buffer_add(buffer, text, size_bytes);
}

void buffer_format_list(struct buffer *buffer, const char *format, va_list arguments)
{
	size_t room = 128;

	for (;;) {
		va_list copy;

		va_copy(copy, arguments);
		int length = vsnprintf(buffer_reserve(buffer, room), room, format, copy);
		va_end(copy);
		if (length < 0)
			return;
		if ((size_t)length < room) {
			buffer->size += (size_t)length;
			return;
		}
		room = (size_t)length + 1;
	}
}

void buffer_format(struct buffer *buffer, const char *format, ...)
{
	BUFFER_ADD_VARIADIC(buffer, format);
}

const char *buffer_text(struct buffer *buffer)
{
	*buffer_reserve(buffer, 1) = '\0';
	return buffer->data;
}

char *buffer_take_text(struct buffer *buffer)
{
	buffer_text(buffer);
	buffer->size = buffer->capacity = 0;
	return TAKE(buffer->data);
}
