/*
 * A nested value, flattened: a list of items in which VALUE_STRUCT and VALUE_LIST open a level
 * and VALUE_END closes it. Text follows its item, so the list holds no pointer into itself and
 * can be copied as bytes.
 */
#pragma once

#include "base/buffer.h"

enum value_type {
	VALUE_UNSIGNED,
	VALUE_SIGNED,
	VALUE_HEX,
	VALUE_REAL,
	VALUE_TEXT,
	VALUE_STRUCT,
	VALUE_LIST,
	VALUE_END,
};

struct value {
	const char *name; /* NULL in a list; not owned */
	enum value_type type;
	union {
		uint64_t integer; /* for text, its length */
		double real;
	};
	char text[];
};

/* The buffer's size must be a multiple of 8, and stays one. */
static inline struct value *value_add(struct buffer *list, const char *name, enum value_type type,
				      uint64_t integer)
{
	struct value *value = (void *)buffer_reserve(list, sizeof(*value));

	*value = (struct value){ .name = name, .type = type, .integer = integer };
	list->size += sizeof(*value);
	return value;
}

/* The text ends at its first NUL, or after most_bytes. */
static inline void value_add_text(struct buffer *list, const char *name, const void *text,
				  size_t most_bytes)
{
	size_t length = strnlen(text, most_bytes), padded = (size_t)align_up(length + 1, 8);

	value_add(list, name, VALUE_TEXT, length);
	memcpy(memset(buffer_reserve(list, padded), 0, padded), text, length);
	list->size += padded;
}

/* The next item, whatever its level. */
static inline const struct value *value_next(const struct value *value)
{
	size_t text_bytes = value->type == VALUE_TEXT ? (size_t)align_up(value->integer + 1, 8) : 0;

	return (const void *)((const char *)(value + 1) + text_bytes);
}

/* The item after this one and everything inside it. */
static inline const struct value *value_skip(const struct value *value)
{
	int depth = 0;

	do {
		depth += value->type == VALUE_STRUCT || value->type == VALUE_LIST;
		depth -= value->type == VALUE_END;
		value = value_next(value);
	} while (depth > 0);
	return value;
}
