/* Moments of a timeline: when a named process started, and when the machine came to rest. */
#pragma once

#include "model/boot/timeline.h"

#define NEVER UINT64_MAX
/* How long the machine must rest to count as idle. A cropped chart shows that much of it. */
#define IDLE_SPAN_NS (3 * NS_PER_SECOND)

struct mark {
	uint64_t time_ns; /* NEVER if no process had any of the names */
	const char *comm;
};

struct landmarks {
	uint64_t idle_ns;	/* the first rest after the process to crop after, or NEVER */
	uint64_t busy_until_ns; /* the start of the rest that lasts to the end, or NEVER */
	VEC(struct mark) marks;
};

/* `crop_after`, which may be NULL, and each of `annotations` is a comma-separated list of names. */
void landmarks_find(struct landmarks *landmarks, const struct timeline *timeline,
		    const char *crop_after, const text_list *annotations, warning_list *warnings);
void landmarks_deinit(struct landmarks *landmarks);
