/* Cells as people read them: rounded to three digits, with a unit. */
#pragma once

#include "base/amounts.h"
#include "base/table.h"

struct style {
	bool colour;
	bool unicode;
	bool wide;	    /* every column, and nothing shortened */
	size_t columns;	    /* of the terminal; 0 if there is none */
	uint64_t origin_ns; /* times are shown from here */
};

enum emphasis {
	EMPHASIS_TITLE,
	EMPHASIS_QUIET,
	EMPHASIS_BAR,
	EMPHASIS_END,
};

void add_emphasis(struct buffer *into, const struct style *style, enum emphasis emphasis);

/* "+1.500000000", which --begin accepts. */
void add_time(struct buffer *into, const struct style *style, uint64_t ns);
/* Exactly `width` columns, of which `fraction` is filled. */
void add_bar(struct buffer *into, const struct style *style, double fraction, size_t width);

/* Printable. What is unknown is "-". */
void add_human_cell(struct buffer *into, const struct style *style, const struct column *column,
		    struct cell cell);

/* Ends a line without the spaces at its end. */
void end_line(struct buffer *into);
