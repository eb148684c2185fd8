#include "analysis/engine/selection.h"

#include <fnmatch.h>

#include "base/text.h"

void filters_deinit(struct filters *filters)
{
	VEC_FREE(&filters->tids);
	VEC_FREE(&filters->pids);
	VEC_FREE(&filters->cpus);
	text_list_deinit(&filters->comms);
}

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
	selection->is_everything = !selection->tasks && !selection->cpus && !filters->admits;
}

void selection_focus(struct selection *selection, const struct filters *filters,
		     const struct recording *recording)
{
	/* With --tasks-only, other tasks show only as they wake the subject. */
	if (recording->subject_pids.count &&
	    (recording->has_subject_only || (!filters->all_tasks && !selection->tasks)))
		selection->hidden_roles |= 1 << ROLE_BYSTANDER;
	if (recording->recorder_pids.count && !selection->tasks)
		selection->hidden_roles |= 1 << ROLE_RECORDER;
	selection->is_everything &= !selection->hidden_roles;
}

void selection_deinit(struct selection *selection)
{
	free(selection->tasks);
	free(selection->cpus);
}

void add_shell_option(struct buffer *words, const char *name, const char *value)
{
	if (!value || !*value)
		return;
	buffer_format(words, "--%s ", name);
	add_shell_word(words, value);
	buffer_add_char(words, ' ');
}

static void add_ids(struct buffer *words, const char *name, const id_list *ids)
{
	CLEANUP(buffer_deinit) struct buffer list = { 0 };

	VEC_FOR_EACH(id, ids)
		buffer_format(&list, "%s%d", list.size ? "," : "", *id);
	add_shell_option(words, name, buffer_text(&list));
}

void filters_spell(struct buffer *words, const struct filters *filters)
{
	add_ids(words, "tid", &filters->tids);
	add_ids(words, "pid", &filters->pids);
	add_ids(words, "cpu", &filters->cpus);
	VEC_FOR_EACH(glob, &filters->comms)
		add_shell_option(words, "comm", *glob);
	buffer_add_text(words, filters->all_tasks ? "--all-tasks " : "");
}
