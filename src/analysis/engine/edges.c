#include "analysis/engine/edges.h"

#include "analysis/engine/run.h"
#include "read/pass.h"

struct error *edges_find(struct source *source, const struct edge_search *search, edge_list *ret)
{
	const struct read_request reading = { .every_event = true };
	CLEANUP(pass_freep) struct pass *pass = NULL;
	uint64_t next_ns = search->begin_ns, last_ns = 0;
	struct event_run run;

	TRY(pass_start(source->reader, &reading, search->jobs, &pass));
	do {
		TRY(pass_next(pass, &run));
		for (const struct event *event = run.begin;
		     event != run.end && event->time_ns <= search->end_ns; event++) {
			if (event->flags & EVENT_SIDEBAND)
				continue;
			last_ns = event->time_ns;
			if (last_ns < next_ns)
				continue;
			if (ret->count == MOST_INTERVALS)
				return error_usage("--refresh would give more than %d reports",
						   MOST_INTERVALS);
			VEC_PUSH(ret, last_ns);
			next_ns = add_saturating(last_ns, search->interval_ns ?: UINT64_MAX);
		}
	} while (run.begin != run.end && run.end[-1].time_ns <= search->end_ns);
	if (ret->count)
		VEC_PUSH(ret, last_ns);
	return NULL;
}

struct error *edges_find_first(struct source *source, uint64_t *ret_ns)
{
	const struct read_request reading = { 0 };
	CLEANUP(pass_freep) struct pass *pass = NULL;

	TRY(pass_start(source->reader, &reading, 1, &pass));
	*ret_ns = pass_facts(pass)->begin_ns;
	return NULL;
}
