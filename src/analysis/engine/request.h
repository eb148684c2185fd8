/* What the user asks of the analyses. A zeroed request, with some analyses, is the default. */
#pragma once

#include "analysis/engine/moment.h"
#include "analysis/period/request.h"
#include "base/table.h"
#include "read/symbols/symbols.h"

enum grouping {
	BY_THREAD,
	BY_PROCESS,
	BY_COMM,
	BY_TREE,
};

enum worst {
	WORST_NONE,
	WORST_SYSCALL,
	WORST_WAKEUP,
	WORST_PERIOD,
};

typedef VEC(int32_t) id_list;
typedef VEC(uint64_t) edge_list;

/* A task must match each list that is not empty. */
struct filters {
	id_list tids, pids, cpus;
	text_list comms;	     /* globs */
	text_list comms_at_the_time; /* exact; goes by the name that a task has at each event */
	bool all_tasks;		     /* not only the subject of a recording */
};

struct request {
	VEC(const struct analysis *) analyses;
	VEC(const struct table_spec *) tables; /* those wanted, in their order */
	bool is_summary;		       /* what was not recorded is left out quietly */
	bool wants_findings;

	struct moment begin, end;
	uint64_t interval_ns;
	/* Instead of those three: a report from each edge to the next. The last is included. */
	edge_list edges;
	struct period_request periods;
	struct filters filters;
	enum grouping by;
	unsigned jobs;
	struct symbol_files symbol_files;
	event_mask ignored_kinds; /* as if they had not been recorded */

	/* For latencies. A maximum of 0 is none. */
	uint64_t min_ns, max_ns;
	size_t top_rows;
	/* For I/O, in which what moves no data has size 0. A below_bytes of 0 is no bound. */
	uint64_t min_bytes, below_bytes;
	bool omits_connects; /* which otherwise count as opens */
	/* An interrupt lasts from entry to exit, and its raise counts if that time is selected. */
	bool times_whole_interrupts;

	text_list event_names; /* globs */

	enum worst worst;	/* the instance that `why` explains */
	struct moment alive_at; /* picks the task, whose path then covers the whole window */
	bool wants_any_subject; /* if nothing singles a task out, the one held up most */
	size_t history_bytes;	/* kept in memory; 0 for the usual */

	struct boot_request *boot; /* with it, the input may be a boot archive; borrowed */
};

void request_deinit(struct request *request);
bool request_wants(const struct request *request, const struct table_spec *table);

/* For commands that are suggested: "--name value ", quoted for a shell; nothing without a value. */
void add_shell_option(struct buffer *words, const char *name, const char *value);
void filters_spell(struct buffer *words, const struct filters *filters);

static inline bool request_has_windows(const struct request *request)
{
	return request->interval_ns || request->periods.makes_windows;
}

static inline bool filters_select_tasks(const struct filters *filters)
{
	return filters->tids.count || filters->pids.count || filters->comms.count;
}

static inline bool request_selects_size(const struct request *request, uint64_t size_bytes)
{
	return size_bytes >= request->min_bytes && size_bytes <= request->below_bytes - 1;
}
