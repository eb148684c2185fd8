/* Short looks at the start of a trace, for what must be known before the events that tell it. */
#pragma once

#include "read/reader.h"

/* Changes *encoding if the first switches show that the states are one bit too high. */
struct error *peek_state_encoding(struct reader *reader, enum state_encoding *encoding);

/* Who ran on a CPU when the trace began: the task that its first switch takes off. */
struct first_task {
	bool known;
	int32_t tid;
	uint64_t switch_ns;
	char comm[32];
};

typedef VEC(struct first_task) first_tasks;

/* Indexed by CPU. A CPU that never switches makes this read all that CPU's events. */
struct error *peek_first_tasks(struct reader *reader, uint32_t cpu_count, first_tasks *ret);

/* Of the trace's first event. */
struct error *peek_first_time(struct reader *reader, uint64_t *ret_ns);
