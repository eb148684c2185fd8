/*
 * The inverse of an event's print format: fixed text with fields between. A field of text can hold
 * what looks like the next field, so a match backs up until the rest fits too.
 *
 * Text carries no descriptions of its events, and libtraceevent can only print, so it is no help.
 */
#pragma once

#include "base/arena.h"
#include "read/text/symbols.h"
#include "read/trace_info.h"

#define PATTERN_MOST_FIELDS 32
#define PATTERN_ARGUMENTS 6

/* The letters are those after % in a pattern's text. */
enum conversion {
	CONVERT_INTEGER = 'd', /* decimal, or hexadecimal after 0x */
	CONVERT_HEX = 'x',
	CONVERT_ARGUMENT = 'a', /* of a system call: hexadecimal, and perhaps a buffer's content */
	CONVERT_NAMES = 'N',	/* of a system call's flags */
	CONVERT_RESULT = 'r',	/* of a system call */
	CONVERT_FRAME = 'f',	/* a page's number; 0 is a failure */
	CONVERT_DEVICE = 'D',	/* major,minor */
	CONVERT_STATE = 'S',	/* of the task that the pattern's first field names */
	CONVERT_GFP = 'G',
	CONVERT_CODE = 'P',	      /* an address or a function */
	CONVERT_ARGUMENTS = 'A',      /* six hexadecimal numbers */
	CONVERT_ARGUMENT_BYTES = 'B', /* the same, byte by byte */
	CONVERT_WORD = 'w',
	CONVERT_TEXT = 's', /* as little as lets the rest match */
	CONVERT_COMM = 'n', /* as much as a task's name can be */
	CONVERT_QUOTED = 'q',
	CONVERT_REST =
		'*', /* nothing, or a space or comma and fields that newer kernels have added */
};

struct pattern_field {
	const char *name; /* NULL for what is only skipped */
	enum conversion conversion;
	struct slice before;
};

struct pattern {
	const struct pattern_field *fields; /* one more holds the closing text in `before` */
	size_t count;
};

struct capture {
	struct slice text;
	uint64_t number;
};

struct matcher {
	const struct trace_info *info;
	struct text_symbols *symbols;
	unsigned tries_left;
	struct capture captures[PATTERN_MOST_FIELDS];
	uint64_t arguments[PATTERN_ARGUMENTS];
	char unpacked[256]; /* a text that was printed as bytes */
};

/* `names` has a word for each conversion but %*; "-" names none. It borrows `text`. */
struct pattern pattern_compile(const char *text, const char *names, struct arena *arena);

bool pattern_match(const struct pattern *pattern, struct slice text, struct matcher *matcher);

static inline bool conversion_gives_text(enum conversion conversion)
{
	return conversion == CONVERT_WORD || conversion == CONVERT_TEXT ||
	       conversion == CONVERT_COMM || conversion == CONVERT_QUOTED ||
	       conversion == CONVERT_REST;
}

static inline bool conversion_gives_arguments(enum conversion conversion)
{
	return conversion == CONVERT_ARGUMENTS || conversion == CONVERT_ARGUMENT_BYTES;
}
