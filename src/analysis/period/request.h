/* What the user asks about periods. Zeroed, it asks for nothing. */
#pragma once

#include "analysis/period/instance.h"
#include "read/reader.h"

/* Whose work counts in the window of an instance. */
enum period_tasks {
	PERIOD_ALL_TASKS,
	PERIOD_THREAD, /* the one that began it */
	PERIOD_PROCESS,
};

struct period_request {
	struct period_set *set; /* NULL if none is defined */
	/* As given, in any order; period_request_complete() works them out. */
	text_list captures, selected_names, group_names;
	struct group_keys *group_keys; /* or NULL */

	/* Each instance is a window with a report of its own. */
	bool makes_windows;
	bool with_unfinished;
	enum period_tasks tasks;
	uint64_t min_ns;
	uint64_t slowest; /* only so many; 0 is all */

	uint64_t from_ns;  /* the `periods` analysis lets none begin earlier */
	instance_vec *out; /* if not NULL, the `periods` analysis leaves all closed roots here */
};

/* An error gives the column. */
struct error *period_request_define(struct period_request *request, const char *text);
struct error *period_request_complete(struct period_request *request);
void period_request_list_paths(const struct period_request *request, text_list *into);
void period_request_deinit(struct period_request *request);

/* Has the pass give the events that periods look at; a pass that finds them needs their fields. */
void period_request_pick(const struct period_request *request, bool with_fields,
			 struct read_request *reading);

extern const struct table_spec periods_table;
