/*
 * Where lttng-analyses counts differently from kblame. An analysis is replaced by a copy whose
 * listener drops or changes a notice, and then passes it on.
 */
#pragma once

#include "analysis/engine/run.h"
#include "dropin/lttng/layout/family.h"

#define MOST_REPLACED_ANALYSES 4

struct lttng_counting {
	text_list procnames; /* exact, and as a task is called at each event */
	const struct lttng_options *options;
	struct latency_bounds interrupt_bounds;
	struct analysis replaced[MOST_REPLACED_ANALYSES];
};

/* For a request that has its plan. `counting` must outlive it. */
void lttng_count_as_original(struct lttng_counting *counting, const struct lttng_options *options,
			     struct request *request);
