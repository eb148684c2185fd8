/* How lttng-analyses writes values and lines them up. */
#pragma once

#include "base/buffer.h"

/* Returned by value, so that `.text` can be an argument. */
struct word {
	char text[64];
};

struct word count_word(uint64_t count);
struct word signed_word(int64_t number);
/* Negative is "N/A". */
struct word id_word(int64_t id);
/* With three decimals. NaN is "?". */
struct word microseconds_word(double ns);
/* "100   B", "1.50 KiB" */
struct word size_word(uint64_t bytes);
struct word format_word(const char *format, ...) PRINTF_LIKE(1, 2);
/* "name (tid)" */
struct word task_word(const char *comm, int64_t tid);

/* Turns times on a trace's clock into dates. */
struct calendar {
	int64_t offset_ns; /* to the time since the epoch */
	bool is_utc;
	bool is_multi_day;
	uint64_t trace_begin_ns;

	/* Of the second that was last asked for. */
	uint64_t second;
	struct word date;
	bool is_first_day;
};

static inline uint64_t calendar_ns(const struct calendar *calendar, uint64_t trace_ns)
{
	return trace_ns + (uint64_t)calendar->offset_ns;
}

bool calendar_is_first_day(struct calendar *calendar, uint64_t trace_ns);
/* "2026-01-31 12:00:00.000000000" */
struct word date_word(struct calendar *calendar, uint64_t trace_ns);
/* Always without the date. */
struct word time_of_day_word(struct calendar *calendar, uint64_t trace_ns);
/* With the date only in a trace of several days. */
struct word time_word(struct calendar *calendar, uint64_t trace_ns);

/*
 * Each "{}" takes a text, which is made printable; NULL is empty. "{<25}" and "{>8}" pad it to a
 * width, on the right and on the left. Nothing is cut.
 */
void add_layout(struct buffer *into, const char *layout, ...);
