#include "analysis/engine/request.h"

#include "base/text.h"

void request_deinit(struct request *request)
{
	VEC_FREE(&request->analyses);
	VEC_FREE(&request->tables);
	VEC_FREE(&request->filters.tids);
	VEC_FREE(&request->filters.pids);
	VEC_FREE(&request->filters.cpus);
	VEC_FREE(&request->edges);
	period_request_deinit(&request->periods);
	text_list_deinit(&request->filters.comms);
	text_list_deinit(&request->filters.comms_at_the_time);
	text_list_deinit(&request->event_names);
}

bool request_wants(const struct request *request, const struct table_spec *table)
{
	VEC_FOR_EACH(wanted, &request->tables)
		if (*wanted == table)
			return true;
	return false;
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
