#include "base/utf8.h"

#include <utf8proc.h>

#define LONGEST_CHARACTER_BYTES 4

struct character next_character(const char **text)
{
	const char *start = *text;
	utf8proc_int32_t code;
	utf8proc_ssize_t size_bytes =
		utf8proc_iterate((const utf8proc_uint8_t *)start,
				 (utf8proc_ssize_t)strnlen(start, LONGEST_CHARACTER_BYTES), &code);

	*text += MAX(size_bytes, 1);
	return (struct character){ size_bytes > 0 ? (uint32_t)code : UTF8_INVALID, start,
				   (size_t)(*text - start) };
}

size_t count_characters(const char *begin, const char *end)
{
	size_t count = 0;

	for (; begin < end; count++)
		if ((uint8_t)*begin <= '~')
			begin++;
		else
			next_character(&begin);
	return count;
}

void add_respelled(struct buffer *into, const char *text, respeller *respell)
{
	while (*text) {
		const char *start = text;

		while (*text > ' ' && *text <= '~' && *text != '"' && *text != '\\')
			text++;
		buffer_add(into, start, (size_t)(text - start));
		if (!*text)
			break;

		struct character character = next_character(&text);
		if (!respell(into, character))
			buffer_add(into, character.bytes, character.size_bytes);
	}
}

bool respell_in_hex(struct buffer *into, struct character character)
{
	for (size_t i = 0; i < character.size_bytes; i++)
		buffer_format(into, "\\x%02x", (uint8_t)character.bytes[i]);
	return true;
}
