/*
 * All that is asked of a run. Only the driver of a command fills it, and only the engine reads it
 * whole. Each part goes on to those who read it: a scope has the filters, a printer the plan.
 */
#pragma once

#include "analysis/engine/analysis.h"

/* Zeroed, with a plan, it asks for the defaults. A copy borrows the lists. */
struct request {
	struct plan plan;
	struct window_request window;
	struct filters filters;
	const struct grouping *by; /* NULL is by thread */
	struct latency_bounds bounds;
	struct symbol_files symbol_files;
	struct kind_set ignored_kinds; /* as if they had not been recorded */
	unsigned jobs;
};

static inline void request_deinit(struct request *request)
{
	plan_deinit(&request->plan);
	period_request_deinit(&request->window.periods);
	filters_deinit(&request->filters);
}
