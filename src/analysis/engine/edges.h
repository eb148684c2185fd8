/* Windows whose edges lie on events, as lttng-analyses has them. Finding them takes a pass. */
#pragma once

#include "analysis/engine/request.h"
#include "read/source.h"

struct edge_search {
	uint64_t begin_ns, end_ns; /* both included */
	uint64_t interval_ns;	   /* or 0 */
	unsigned jobs;
};

/*
 * The first event of the range; each event that is at least interval_ns after the previous edge;
 * and the last event. Gives nothing if the range holds no event.
 */
struct error *edges_find(struct source *source, const struct edge_search *search, edge_list *ret);

/* The time of the trace's first event. */
struct error *edges_find_first(struct source *source, uint64_t *ret_ns);
