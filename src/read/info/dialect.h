/* How this tracer, on this kernel, spells what all of them record. Mostly for the decoders. */
#pragma once

#include "base/vec.h"

/* How sched_switch encodes prev_state. */
enum state_encoding {
	STATES_AS_BITS,		/* today's: one bit for each state */
	STATES_AS_SHIFTED_BITS, /* the same, one bit too high */
	STATES_AS_INDEX,
	STATES_AS_RAW, /* the task's own state word */
};

struct flag_name {
	uint64_t mask;
	char *name;
};

typedef VEC(struct flag_name) flag_names;

struct dialect {
	uint32_t lttng_version; /* not 0 for any LTTng: its priorities and states are its own */
	enum state_encoding state_encoding;
	bool events_name_task;	/* every kernel event has its tid */
	flag_names gfp_names;	/* in the order in which they are to be matched */
	bool invents_gfp_masks; /* the trace has only the names */
};
