/* Finds where the events of a text trace are, and reads what its header says. */
#pragma once

#include "read/text/columns.h"
#include "read/text/lines.h"
#include "read/trace_info.h"
#include "read/tracepoint/ticks.h"

struct text_header {
	struct text_range events; /* from the first event or loss on */
	enum text_family family;
	uint32_t idle_cpus;	   /* known to have no events */
	uint64_t announced_events; /* 0 if the header does not say */
	struct tick_scale ticks;
	bool was_overwritten;
	bool has_rounds;     /* perf script --show-round-events, which does not sort the events */
	bool is_from_kernel; /* which prints one instance */
	char tracer[32];     /* empty for nop; other tracers have lines of their own */

	/* Found by reading on. */
	bool lacks_trailers; /* see extras_cut_trailer() */
	bool ids_are_not_tids;
	bool lacks_other_cpus;	    /* as a file under per_cpu does */
	bool tracepoints_lack_cpus; /* then samples alone would make a CPU look busy for ever */
};

#define ROUND_MARK "PERF_RECORD_FINISHED_ROUND"

bool text_is_html(struct slice head);

/* Sets info->format, and whatever else the header tells. It borrows `path`. */
struct error *text_header_load(const char *path, struct trace_info *info, struct text_header *ret);
