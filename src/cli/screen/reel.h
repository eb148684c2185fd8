/* The reports on a trace's intervals. Those near the one that was last asked for are kept. */
#pragma once

#include "analysis/engine/run.h"

/* Zeroed, it has no trace. */
struct reel {
	struct source *source;
	struct outcome outcome;
	VEC(struct report) frames;
	size_t first, count; /* the number of the first that is kept, and of intervals in all */
};

void reel_deinit(struct reel *reel);
/* After the request has changed. */
void reel_forget_frames(struct reel *reel);

/* Reads the trace if need be. A number past the end becomes that of the last. */
struct error *reel_frame(struct reel *reel, const struct request *request, size_t *number,
			 struct report **ret);
bool reel_has_at_hand(const struct reel *reel, size_t number);
