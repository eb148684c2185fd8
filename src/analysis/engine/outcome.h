/* What a report must say of the trace as a whole: its size, its losses and its oddities. */
#pragma once

#include "analysis/engine/run.h"

/* The events lost in a window. A loss counts where the trace gives its size, so that windows add
 * up. */
struct losses {
	uint64_t begin_ns, end_ns;
	uint64_t events, user_space_events;
	VEC(uint64_t) by_cpu;
	bool has_gap; /* even one that is counted in another window */
};

/* A listener for NOTICE_LOSS. */
void losses_count(void *state, const void *notice);

void outcome_complete(struct outcome *outcome, const struct model *model,
		      const struct pass_facts *facts, const struct losses *losses);
