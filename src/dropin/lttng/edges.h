/* Windows whose edges lie on events, as lttng-analyses has them. Finding them takes a pass. */
#pragma once

#include "analysis/engine/runner.h"

/* A report from each edge to the next. The last edge is included. */
struct edges {
	struct windowing windowing;
	VEC(uint64_t) times_ns;
};

struct edge_search {
	uint64_t begin_ns, end_ns; /* both included */
	uint64_t interval_ns;	   /* or 0 */
	unsigned jobs;
};

/*
 * The first event of the range; each event that is at least interval_ns after the previous edge;
 * and the last event. Gives nothing if the range holds no event.
 */
struct error *edges_find(struct source *source, const struct edge_search *search,
			 struct edges *ret);

/* There must be edges, and they must outlive the request. */
void edges_apply(struct edges *edges, struct window_request *window);
