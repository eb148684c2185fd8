/*
 * Texts from a trace or a user are any bytes, and usually UTF-8. utf8proc does the decoding; a
 * byte that is no part of a valid character is a character of its own, UTF8_INVALID.
 */
#pragma once

#include "base/buffer.h"

#define UTF8_INVALID UINT32_MAX
#define BYTE_ORDER_MARK "\xef\xbb\xbf"

struct character {
	uint32_t code;
	const char *bytes;
	size_t size_bytes;
};

/* Moves past it. */
struct character next_character(const char **text);
size_t count_characters(const char *begin, const char *end);

/* Adds a format's spelling of a character. False if the character is to follow as it is. */
typedef bool respeller(struct buffer *into, struct character character);

/* Visible ASCII, but for " and \, is copied without asking. */
void add_respelled(struct buffer *into, const char *text, respeller *respell);

/* Spells each byte \xNN, and gives true. */
respeller respell_in_hex;
