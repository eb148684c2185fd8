/* Turns the lines of a text trace into events, in one stream. */
#pragma once

#include "read/reader.h"
#include "read/text/header.h"
#include "read/text/symbols.h"

/* What the lines read so far have shown. */
struct text_facts {
	uint64_t events, first_ns;
	uint64_t trailers, steps_back; /* lines with a trailer, and older than their CPU's last */
	uint64_t softirq_raises, softirq_entries;
	bool has_tracepoints, has_fields, lacks_fields, has_switches, has_read_all;
	bool has_task_work;    /* events whose task only the columns tell */
	bool ids_are_not_tids; /* perf printed the ids of processes, or those of a container */
	bool lacks_flags, lacks_cpus;
	uint32_t cpus_seen;
	uint64_t latest_start_ns;	     /* of the CPUs' first events */
	uint64_t latest_start_after_loss_ns; /* the same, for CPUs that start with a loss */
	struct text_symbols symbols;
};

/* Not every line shows one: perf puts them after a stack, and a kernel thread has no user
 * registers. */
static inline bool text_facts_have_trailers(const struct text_facts *facts)
{
	return facts->trailers * 8 > facts->events;
}

/* It borrows its arguments. */
struct producer *text_decoder_new(const struct text_header *header, const struct trace_info *info,
				  const struct read_request *request);
struct text_facts *text_decoder_facts(struct producer *producer);
