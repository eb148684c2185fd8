/*
 * Runs producers ahead of the merge, on worker threads. The thread that asks for a chunk decodes
 * too rather than wait, so with one job there are no other threads and the same code runs.
 */
#pragma once

#include "read/reader.h"

struct filled_chunk {
	struct chunk chunk;
	struct error *error;

	/* Found by a look over the events while they are still in the decoder's cache. */
	VEC(uint32_t) run_ends; /* each run is in time order */
	struct kind_set seen;
	uint32_t cpu_count;

	size_t open_runs; /* for the merge */
	struct filled_chunk *next;
};

struct pump;

/* Borrows the producers. */
struct pump *pump_new(const struct producer_set *set, unsigned jobs);
void pump_free(struct pump *pump);

/* The next chunk of a producer that has not yet given its last one or an error. */
struct filled_chunk *pump_take(struct pump *pump, size_t producer);
void pump_give_back(struct pump *pump, struct filled_chunk *filled);
