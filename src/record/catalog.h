/* The kernel's tracepoints for each kind of event. A kernel has only some of them. */
#pragma once

#include "record/request.h"

enum catalog_trait {
	/* Only tasks cause it, and the recorder's own are left out. */
	OMIT_RECORDER = 1,
	/* The same, but an interrupt that hits the recorder can cause it too. */
	OMIT_RECORDER_TASK = 2,
	/* It is about a task but happens elsewhere, so following tasks would catch only some. */
	NEEDS_WHOLE_SYSTEM = 4,
	TAKES_STACK = 8,
	IS_PROBE = 16,
};

struct catalog_entry {
	struct kind_set kinds;
	const char *subsystem;
	const char *names;	 /* space-separated globs */
	const char *lttng_names; /* the same, for every version; NULL if they are `names` */
	unsigned traits;
};

/* Ends with a NULL subsystem. */
extern const struct catalog_entry catalog[];

bool catalog_entry_is_wanted(const struct catalog_entry *entry,
			     const struct record_request *request);
bool catalog_names_match(const char *globs, const char *name);
