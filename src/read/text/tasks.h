/* What the columns of the lines say of tasks, beyond the events: their names, and their CPUs. */
#pragma once

#include "base/map.h"
#include "read/reader.h"
#include "read/text/columns.h"

/* Zeroed, it is empty. */
struct text_tasks {
	struct map name_by_tid; /* a hash of the last that was printed */
	struct map cpu_by_tid;	/* of running tasks, if lines have no CPU */
};

/* On the last line of one CPU, which the next one mostly repeats. */
struct last_name {
	int32_t tid;
	uint32_t hash;
};

void text_tasks_deinit(struct text_tasks *tasks);

/*
 * ftrace prints each task's last name throughout, so that only names a task that no event names.
 * perf prints the name of the moment, so a change is a rename.
 */
void text_tasks_take_name(struct text_tasks *tasks, struct last_name *last,
			  const struct columns *columns, bool follows_renames, struct chunk *chunk);

/* Without a CPU column, an idle task's name tells the CPU, and each switch hands it on. */
COLD void text_tasks_place_switch(struct text_tasks *tasks, struct event *event,
				  const struct chunk *chunk);
