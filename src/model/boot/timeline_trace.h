/* Feeds a timeline from a kernel trace. Threads are summed into their process at the end. */
#pragma once

#include "model/boot/timeline.h"

struct timeline_feed;

extern const struct model_part timeline_part;

/* Nothing is kept before this is called. */
void timeline_feed_begin(struct timeline_feed *feed, uint64_t begin_ns);

struct feed_ending {
	uint64_t end_ns;
	struct kind_set recorded;
	uint32_t cpu_count;
	const bool *selected; /* by task_id */
};

/* Gives up the timeline, finished. */
struct timeline *timeline_feed_end(struct timeline_feed *feed, const struct feed_ending *ending);
