/*
 * What recording costs the CPUs that it records. No two events of a CPU come closer than one takes
 * to write, so where they are dense, the shortest gap is about the price of each.
 */
#pragma once

#include "base/macros.h"

/* Below this share of a CPU, and this much in all, no result is said to be distorted. */
#define NOTABLE_COST_PERCENT 10
#define LEAST_NOTABLE_COST_NS (20 * NS_PER_MS)

/* Of one ring. Zeroed, it has had no sample. */
struct ring_load {
	uint64_t samples, first_ns; /* since own_cost_add() */
	uint64_t last_ns;
	uint64_t least_gap_ns; /* less one, so that equal times and 0 do not count */
};

/* Of the stretches in which it was notable, added up over CPUs. */
struct own_cost {
	uint64_t cost_ns, span_ns;
};

static inline void ring_load_add(struct ring_load *load, uint64_t time_ns)
{
	uint64_t gap_ns = time_ns - load->last_ns - 1;

	if (UNLIKELY(!load->samples++))
		load->first_ns = time_ns;
	if (UNLIKELY(gap_ns < load->least_gap_ns || !load->last_ns))
		load->least_gap_ns = gap_ns;
	load->last_ns = time_ns;
}

static inline void own_cost_add(struct own_cost *cost, struct ring_load *load)
{
	uint64_t span_ns = load->last_ns - MIN(load->first_ns, load->last_ns);

	/* A few events say nothing of the price. */
	if (load->samples >= 100 &&
	    load->least_gap_ns >= span_ns / load->samples * NOTABLE_COST_PERCENT / 100) {
		cost->cost_ns += MIN(load->samples * load->least_gap_ns, span_ns);
		cost->span_ns += span_ns;
	}
	load->samples = 0;
}
