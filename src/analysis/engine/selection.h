/* Which tasks and CPUs count: the filters as the user gives them, and the selection they make. */
#pragma once

#include "model/core/model.h"

typedef VEC(int32_t) id_list;

/* A task must match each list that is not empty. */
struct filters {
	id_list tids, pids, cpus;
	text_list comms; /* globs, for a task's last name */
	bool all_tasks;	 /* not only the subject of a recording */
	/* If set, it is asked at each event, about the task as it is then. */
	bool (*admits)(const void *context, const struct task *task);
	const void *context;
};

void filters_deinit(struct filters *filters);
bool filters_select(const struct filters *filters, const struct task *task);

static inline bool filters_select_tasks(const struct filters *filters)
{
	return filters->tids.count || filters->pids.count || filters->comms.count;
}

/* For commands that are suggested: "--name value ", quoted for a shell; nothing without a value. */
void add_shell_option(struct buffer *words, const char *name, const char *value);
void filters_spell(struct buffer *words, const struct filters *filters);

struct selection {
	bool is_everything;
	bool *tasks; /* by task_id; NULL for all */
	size_t task_count;
	bool *cpus;	      /* NO_CPU + 1 of them; NULL for all */
	uint8_t hidden_roles; /* a bit for each enum task_role */
};

/* `survey` has seen the whole window, and so knows each task's last name. */
void selection_init(struct selection *selection, const struct filters *filters,
		    const struct model *survey);
/* Unless a filter picks tasks, leaves out the recorder and those that a recording is not about. */
void selection_focus(struct selection *selection, const struct filters *filters,
		     const struct recording *recording);
void selection_deinit(struct selection *selection);
