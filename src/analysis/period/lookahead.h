/*
 * Thousands of open instances do not fit in the processor's cache, and finding one takes three
 * loads that each depend on the last. So the key of an event is worked out some events early, and
 * those loads are started one after the other while the events between are handled. It only hints.
 */
#pragma once

#include "analysis/period/search.h"

#define LOOKAHEAD_EVENTS 6
/* Fewer stay in the cache. */
#define LOOKAHEAD_FROM_INSTANCES 2000

struct hint {
	const struct pool *pool;
	const struct pool_index *index; /* NULL for no hint */
	uint64_t hash;
	uint32_t slot;
};

/* Zeroed at first. */
struct lookahead {
	struct hint hints[8];
	unsigned count;
};

/* What the event in view will look for, and where it would add an instance of a root period. */
struct hint hint_for_search(const struct search *search, const struct event_view *view);
struct hint hint_for_begin(const struct period *period, const struct pool *pool,
			   const struct event_view *view);

/* Once for each event, with the hint for the one LOOKAHEAD_EVENTS later. */
void lookahead_step(struct lookahead *lookahead, struct hint hint);
