/*
 * One pass over a trace, in time order. Equal times are ordered by producer, then by position.
 * Events are not copied: the merge hands out runs of them where the decoders put them.
 */
#pragma once

#include "read/reader.h"

/* Valid until the next call of pass_next(). */
struct event_run {
	const struct event *begin, *end;
	const struct event *decoded_end; /* events up to here come soon: worth prefetching for */
	const char *arena;
};

/* Of what has been read so far, which is a little more than has been handed out. */
struct pass_facts {
	uint64_t events_read;
	uint64_t bytes_read;
	uint64_t begin_ns; /* final as soon as the pass has started */
	uint64_t end_ns;
	uint64_t late_events; /* older than the producer's promise: their time was moved up */
	uint32_t cpu_count;
	struct kind_set seen; /* among the kinds that were asked for */
	warning_list warnings;
};

struct pass;

/* The request must outlive the pass. */
struct error *pass_start(struct reader *reader, const struct read_request *request, unsigned jobs,
			 struct pass **ret);
void pass_free(struct pass *pass);
DEFINE_FREEP(struct pass *, pass_free)

/* An empty run is the end. */
struct error *pass_next(struct pass *pass, struct event_run *ret);
const struct pass_facts *pass_facts(const struct pass *pass);
