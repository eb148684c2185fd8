/* The stretch of the trace that is asked about, and how it is cut up. Zeroed, it is all in one. */
#pragma once

#include "analysis/engine/moment.h"
#include "analysis/period/request.h"

#define MOST_WINDOWS 100000

struct window_request {
	struct moment begin, end;
	bool includes_end; /* what happens at that very time counts too */
	uint64_t interval_ns;
	struct period_request periods;
	const struct windowing *own; /* cuts it, unless periods do; see analysis/engine/runner.h */
};

static inline bool window_is_cut_up(const struct window_request *window)
{
	return window->interval_ns || window->periods.makes_windows;
}
