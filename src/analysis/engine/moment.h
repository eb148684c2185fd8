/* A point in a trace as a user writes it. Its place is known only once the trace is open. */
#pragma once

#include <time.h>

#include "base/error.h"
#include "read/trace_info.h"

enum moment_kind {
	MOMENT_NONE,
	MOMENT_FROM_START,
	MOMENT_TRACE_CLOCK,
	MOMENT_WHOLE_NUMBER, /* nanoseconds, or seconds if only those can be meant */
	MOMENT_DATE,	     /* ns since the epoch */
	MOMENT_TIME_OF_DAY,  /* ns since midnight */
};

struct moment {
	enum moment_kind kind;
	uint64_t ns;
	bool has_unit; /* of a time on the trace's clock, which is then likely a slip */
	bool has_zone; /* of a time of day; local time otherwise */
	int32_t zone_east_s;
};

/* "1.5s", "200ms", "10us", "5ns", "2m" or "1h". A bare number is multiplied by default_unit_ns. */
bool duration_parse(const char *text, uint64_t default_unit_ns, uint64_t *ret_ns);

/* "+1.5s", "[2026-12-25 ]12:00:00.5[Z|+01:00]", "1234.5" or "1234500000000". */
bool moment_parse(const char *text, struct moment *ret);

/* On the trace's clock. MOMENT_NONE leaves *ret_ns alone. A forgotten plus is an error. */
struct error *moment_resolve(const struct moment *moment, const struct trace_info *info,
			     uint64_t trace_begin_ns, uint64_t *ret_ns);
