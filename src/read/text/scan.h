/* Pieces of a line, and the numbers in them. Nothing here needs a NUL or reads past `end`. */
#pragma once

#include <string.h>

#include "base/macros.h"

struct slice {
	const char *at, *end;
};

ALWAYS_INLINE size_t slice_length(struct slice text)
{
	return (size_t)(text.end - text.at);
}

ALWAYS_INLINE struct slice slice_of(const char *text)
{
	return (struct slice){ text, text + strlen(text) };
}

ALWAYS_INLINE bool slice_starts_with(struct slice text, const char *prefix)
{
	return slice_length(text) >= strlen(prefix) && memcmp(text.at, prefix, strlen(prefix)) == 0;
}

ALWAYS_INLINE bool slice_ends_with(struct slice text, const char *suffix)
{
	return slice_length(text) >= strlen(suffix) &&
	       memcmp(text.end - strlen(suffix), suffix, strlen(suffix)) == 0;
}

ALWAYS_INLINE bool slice_is(struct slice text, const char *word)
{
	return slice_length(text) == strlen(word) && slice_starts_with(text, word);
}

/* Steps over the prefix if it is there. */
ALWAYS_INLINE bool slice_accept(struct slice *text, const char *prefix)
{
	if (!slice_starts_with(*text, prefix))
		return false;
	text->at += strlen(prefix);
	return true;
}

/* Takes off the suffix if it is there. */
ALWAYS_INLINE bool slice_drop(struct slice *text, const char *suffix)
{
	if (!slice_ends_with(*text, suffix))
		return false;
	text->end -= strlen(suffix);
	return true;
}

static inline const char *slice_find(struct slice text, const char *needle)
{
	return memmem(text.at, slice_length(text), needle, strlen(needle));
}

ALWAYS_INLINE void slice_skip_spaces(struct slice *text)
{
	while (text->at < text->end && *text->at == ' ')
		text->at++;
}

ALWAYS_INLINE void slice_trim_end(struct slice *text)
{
	while (text->end > text->at && text->end[-1] == ' ')
		text->end--;
}

/* Takes what comes before the next space. */
ALWAYS_INLINE struct slice slice_take_word(struct slice *text)
{
	const char *begin = text->at;

	while (text->at < text->end && *text->at != ' ')
		text->at++;
	return (struct slice){ begin, text->at };
}

ALWAYS_INLINE bool is_digit(char character)
{
	return (unsigned)(character - '0') < 10;
}

ALWAYS_INLINE bool is_word_character(char character)
{
	return is_digit(character) || (unsigned)((character | 0x20) - 'a') < 26 || character == '_';
}

/* 16 or more for anything else. */
ALWAYS_INLINE unsigned hex_digit_value(char character)
{
	unsigned letter = (unsigned)((character | 0x20) - 'a');

	return is_digit(character) ? (unsigned)(character - '0') : letter < 6 ? letter + 10 : 16;
}

/* From the end. Gives the number of digits, or 0 if there are none or more than `most`. */
ALWAYS_INLINE unsigned drop_number(struct slice *text, unsigned most, uint64_t *ret)
{
	const char *end = text->end, *at = end;
	uint64_t value = 0;

	for (uint64_t scale = 1; at > text->at && is_digit(at[-1]); scale *= 10)
		value += scale * (uint64_t)(*--at - '0');
	if ((size_t)(end - at) > most)
		return 0;
	text->end = at;
	*ret = value;
	return (unsigned)(end - at);
}

/* With or without 0x. */
ALWAYS_INLINE bool scan_hex(struct slice *text, uint64_t *ret)
{
	struct slice rest = *text;
	uint64_t value = 0;

	slice_accept(&rest, "0x");

	const char *first = rest.at;
	for (unsigned digit; rest.at < rest.end && (digit = hex_digit_value(*rest.at)) < 16;
	     rest.at++)
		value = value << 4 | digit;
	if (rest.at == first || rest.at - first > 16)
		return false;
	*text = rest;
	*ret = value;
	return true;
}

/* Decimal with an optional minus, or hexadecimal after 0x. */
ALWAYS_INLINE bool scan_integer(struct slice *text, uint64_t *ret)
{
	struct slice rest = *text;
	uint64_t value = 0;

	if (slice_starts_with(rest, "0x"))
		return scan_hex(text, ret);

	bool is_negative = slice_accept(&rest, "-");
	const char *first = rest.at;
	for (; rest.at < rest.end && is_digit(*rest.at); rest.at++)
		value = value * 10 + (uint64_t)(*rest.at - '0');
	if (rest.at == first || rest.at - first > 20 ||
	    UNLIKELY(rest.at - first == 20 && memcmp(first, "18446744073709551615", 20) > 0))
		return false;
	*text = rest;
	*ret = is_negative ? -value : value;
	return true;
}

/* ftrace's fields option prints each number twice: "0xec (236)". */
static inline void skip_decimal_copy(struct slice *text)
{
	struct slice rest = *text;
	uint64_t number;

	if (slice_accept(&rest, " (") && scan_integer(&rest, &number) && slice_accept(&rest, ")"))
		*text = rest;
}
