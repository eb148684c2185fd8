/*
 * Brief samples: the kernel writes only their time and their tracepoint's payload, which saves it a
 * fifth of its work. The rest follows: a ring has one CPU, the payload has the event's type and the
 * tid, and the switch that ends a task's turn has its pid. The recorder puts all that back, so the
 * file has only whole samples.
 */
#pragma once

#include <linux/perf_event.h>

#include "base/buffer.h"
#include "base/vec.h"

#define BRIEF_SAMPLES_LACK (PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_TID | PERF_SAMPLE_CPU)
#define NOBODY_OMITTED INT64_MIN

/* The records of a ring, from `tail` to `head`. */
struct unread {
	const uint8_t *data;
	uint64_t size_bytes, tail, head;
	uint32_t cpu;
};

struct brief_event {
	uint64_t id;
	int64_t omitted_tid; /* whose samples are left out, or NOBODY_OMITTED */
};

/* Of one ring. A zeroed one has no brief events. */
struct brevity {
	VEC(struct brief_event) events; /* by their tracepoints' types */
	uint64_t highest_id;
	int32_t pid, tid; /* of the last sample */
};

/*
 * Where a whole record has its id, a brief one has its time. Both count from the boot, ids the
 * events that were opened, and each of those took far more than a nanosecond.
 */
static inline bool brevity_is_time(const struct brevity *brevity, uint64_t word)
{
	return word > brevity->highest_id;
}

/* Each event of the ring takes one of these. A brief one has nothing between time and payload. */
void brevity_add_whole(struct brevity *brevity, uint64_t id);
void brevity_add_brief(struct brevity *brevity, uint16_t type, struct brief_event event);
/* Adds `records`, made whole. They are the first of the unread ones, in one piece. */
void brevity_complete(struct brevity *brevity, const char *records, size_t size_bytes,
		      const struct unread *ring, struct buffer *into);
void brevity_deinit(struct brevity *brevity);
