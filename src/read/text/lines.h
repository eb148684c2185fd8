/* Splits a part of a file into lines. */
#pragma once

#include "read/container/file_window.h"
#include "read/text/scan.h"

#define TEXT_MOST_LINE_BYTES MIB

/* The part of a file that holds the trace. */
struct text_range {
	const char *path; /* not owned */
	uint64_t begin, end;
	bool is_quoted;	       /* inside a JavaScript string: each line ends with \n\ */
	bool has_closing_mark; /* so it is whole, however its last line ends */
};

struct lines {
	struct window window;
	uint64_t offset, end;
	bool is_quoted;
};

enum line_ending {
	LINE_WHOLE,
	LINE_UNENDED, /* the last one, with no line feed */
	LINE_NONE,
};

void lines_init(struct lines *lines, const struct text_range *range);
void lines_deinit(struct lines *lines);

/* Makes the whole next line visible, or fails if it is past the limit. */
struct error *lines_refill(struct lines *lines, const char **ret_feed);

/* What is in view after the line last taken. */
ALWAYS_INLINE struct slice lines_ahead(const struct lines *lines)
{
	size_t available = window_available(&lines->window, lines->offset);
	const char *at = available ? (const char *)window_at(&lines->window, lines->offset) : "";

	return (struct slice){ at, at + MIN(available, lines->end - lines->offset) };
}

/* Takes off carriage returns and quoting. */
ALWAYS_INLINE struct slice lines_trim(const struct lines *lines, struct slice line)
{
	while (UNLIKELY(line.end > line.at && line.end[-1] == '\r'))
		line.end--;
	if (UNLIKELY(lines->is_quoted) && slice_ends_with(line, "\\n\\"))
		line.end -= 3;
	return line;
}

/* The line holds until the next call. Setting `offset` back to its start gives it again. */
ALWAYS_INLINE struct error *lines_next(struct lines *lines, struct slice *ret,
				       enum line_ending *ret_ending)
{
	struct slice ahead = lines_ahead(lines);
	const char *feed = memchr(ahead.at, '\n', slice_length(ahead));

	if (UNLIKELY(!feed)) {
		TRY(lines_refill(lines, &feed));
		ahead = lines_ahead(lines);
	}
	*ret_ending = feed ? LINE_WHOLE : slice_length(ahead) ? LINE_UNENDED : LINE_NONE;
	*ret = lines_trim(lines, (struct slice){ ahead.at, feed ?: ahead.end });
	lines->offset += feed ? (size_t)(feed + 1 - ahead.at) : slice_length(ahead);
	return NULL;
}
