/* lttng-track-process: the rows of the events table that happen while chosen threads run. */
#pragma once

#include "analysis/trace/events.h"
#include "base/map.h"
#include "dropin/lttng/layout/family.h"

struct thread_tracker {
	/* Set by the caller. With neither names nor tids, every event is printed. */
	struct stream out;
	struct calendar calendar;
	text_list names;
	id_list tids;
	bool follows_children;

	struct map found; /* the tids that a name or a fork has added */
};

void thread_tracker_add(struct thread_tracker *tracker, const struct event_row *event);
void thread_tracker_deinit(struct thread_tracker *tracker);
