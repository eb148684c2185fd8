#include "analysis/engine/scope.h"

#include <fnmatch.h>

static bool lists(const id_list *list, int32_t id)
{
	VEC_FOR_EACH(listed, list)
		if (*listed == id)
			return true;
	return !list->count;
}

/* A name such as "[idle]" is its own pattern too. */
static bool matches(const text_list *globs, const char *comm)
{
	VEC_FOR_EACH(glob, globs)
		if (comm && (strcmp(*glob, comm) == 0 || fnmatch(*glob, comm, 0) == 0))
			return true;
	return !globs->count;
}

bool filters_select(const struct filters *filters, const struct task *task)
{
	return lists(&filters->tids, task->tid) &&
	       lists(&filters->pids, task->pid == NO_TID ? task->tid : task->pid) &&
	       matches(&filters->comms, task->comm);
}

void selection_init(struct selection *selection, const struct filters *filters,
		    const struct model *survey)
{
	*selection = (struct selection){ 0 };
	if (filters_select_tasks(filters)) {
		selection->task_count = survey->tasks.all.count;
		selection->tasks = memory_new(selection->task_count, sizeof(bool));
		for (task_id task = 0; task < selection->task_count; task++)
			selection->tasks[task] = filters_select(filters, model_task(survey, task));
	}
	if (filters->cpus.count) {
		selection->cpus = memory_new(NO_CPU + 1, sizeof(bool));
		VEC_FOR_EACH(cpu, &filters->cpus)
			selection->cpus[*cpu] = true;
	}
	selection->is_everything =
		!selection->tasks && !selection->cpus && !filters->comms_at_the_time.count;
}

void selection_focus(struct selection *selection, const struct filters *filters,
		     const struct trace_info *info)
{
	/* With --tasks-only, other tasks show only as they wake the subject. */
	if (info->subject_pids.count &&
	    (info->has_subject_only || (!filters->all_tasks && !selection->tasks)))
		selection->hidden_roles |= 1 << ROLE_BYSTANDER;
	if (info->recorder_pids.count && !selection->tasks)
		selection->hidden_roles |= 1 << ROLE_RECORDER;
	selection->is_everything &= !selection->hidden_roles;
}

void selection_deinit(struct selection *selection)
{
	free(selection->tasks);
	free(selection->cpus);
}

bool scope_task_has_wanted_name(const struct scope *scope, task_id task)
{
	const char *comm = model_task(scope->model, task)->comm;

	VEC_FOR_EACH(name, &scope->request->filters.comms_at_the_time)
		if (comm && strcmp(*name, comm) == 0)
			return true;
	return false;
}

struct table *scope_table(struct scope *scope, const struct table_spec *spec)
{
	VEC_PUSH(&scope->tables, table_new(spec));
	return VEC_LAST(&scope->tables);
}

void scope_warn_not_recorded(struct scope *scope, const char *command, const char *events,
			     const char *consequence)
{
	const struct trace_info *info = scope->model->info;

	/* A summary only leaves tables out, but a path that lacks events can mislead. */
	if (scope->request->is_summary && strcmp(command, "why") != 0)
		return;
	if (info->lacks_formats)
		warn_about(scope->warnings, "not_recorded",
			   "without the missing formats no %s can be read, so %s", events,
			   consequence);
	/* Such a trace tells what was recorded only by its events, and the rest was not read. */
	else if (!info->declared && scope->request->end.kind)
		warn_about(scope->warnings, "not_recorded",
			   "this trace has no %s before --end, so %s; "
			   "'kblame info' shows what all of it holds",
			   events, consequence);
	else
		warn_about(
			scope->warnings, "not_recorded",
			"this trace has no %s, so %s; record them with 'kblame record --for %s'%s",
			events, consequence, command,
			info->has_subject_only ? ", without --tasks-only" : "");
}
