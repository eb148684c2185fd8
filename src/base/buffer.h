/* Growable bytes, also used to build text. A zeroed buffer is empty. */
#pragma once

#include <stdarg.h>
#include <string.h>

#include "base/memory.h"

struct buffer {
	char *data;
	size_t size;
	size_t capacity;
};

void buffer_deinit(struct buffer *buffer);
void buffer_grow(struct buffer *buffer, size_t more_bytes);

/* Makes room after the content and points at it. The size stays as it is. */
static inline char *buffer_reserve(struct buffer *buffer, size_t more_bytes)
{
	if (UNLIKELY(buffer->capacity - buffer->size <= more_bytes))
		buffer_grow(buffer, more_bytes);
	return buffer->data + buffer->size;
}

static inline void buffer_add(struct buffer *buffer, const void *bytes, size_t size_bytes)
{
	if (size_bytes)
		memcpy(buffer_reserve(buffer, size_bytes), bytes, size_bytes);
	buffer->size += size_bytes;
}

static inline void buffer_add_text(struct buffer *buffer, const char *text)
{
	buffer_add(buffer, text, strlen(text));
}

static inline void buffer_add_char(struct buffer *buffer, char character)
{
	*buffer_reserve(buffer, 1) = character;
	buffer->size++;
}

void buffer_add_unsigned(struct buffer *buffer, uint64_t value);
void buffer_add_signed(struct buffer *buffer, int64_t value);
void buffer_repeat(struct buffer *buffer, const char *text, size_t times);
void buffer_format(struct buffer *buffer, const char *format, ...) PRINTF_LIKE(2, 3);
void buffer_format_list(struct buffer *buffer, const char *format, va_list arguments)
	PRINTF_LIKE(2, 0);

/* Formats the calling function's own variable arguments. */
#define BUFFER_ADD_VARIADIC(buffer, format)                     \
	do {                                                    \
		va_list arguments_;                             \
		va_start(arguments_, format);                   \
		buffer_format_list(buffer, format, arguments_); \
		va_end(arguments_);                             \
	} while (0)

/* The content with a NUL after it; valid until the buffer changes. */
const char *buffer_text(struct buffer *buffer);
/* Hands the text to the caller, who frees it, and leaves the buffer empty. */
char *buffer_take_text(struct buffer *buffer);
