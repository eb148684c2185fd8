#include "analysis/period/request.h"

#include "analysis/period/groups.h"

struct error *period_request_define(struct period_request *request, const char *text)
{
	request->set = request->set ?: NEW(struct period_set);
	return period_set_define(request->set, text);
}

struct error *period_request_complete(struct period_request *request)
{
	struct period_set *set = request->set;

	if (!set)
		return NULL;
	VEC_FOR_EACH(text, &request->captures)
		TRY(error_wrap(period_set_capture(set, *text), "--period-captures: '%s'", *text));
	VEC_FOR_EACH(period, &set->periods)
		(*period)->is_selected = !request->selected_names.count;
	VEC_FOR_EACH(name, &request->selected_names) {
		struct nearest nearest;
		struct period *period = period_set_look_up(set, *name, &nearest);

		if (!period)
			return error_usage("there is no period '%s' to select%s", *name,
					   nearest.hint);
		period->is_selected = true;
	}
	if (request->group_names.count)
		request->group_keys = NEW(struct group_keys);
	VEC_FOR_EACH(name, &request->group_names)
		TRY(error_wrap(group_keys_add(request->group_keys, set, *name), "--group-by"));
	return NULL;
}

void period_request_list_paths(const struct period_request *request, text_list *into)
{
	for (size_t i = 0; request->set && i < request->set->periods.count; i++)
		VEC_PUSH(into, memory_copy_text(request->set->periods.items[i]->path));
}

void period_request_deinit(struct period_request *request)
{
	text_list_deinit(&request->captures);
	text_list_deinit(&request->selected_names);
	text_list_deinit(&request->group_names);
	if (request->group_keys)
		group_keys_deinit(request->group_keys);
	if (request->set)
		period_set_deinit(request->set);
	free(request->group_keys);
	free(request->set);
}

void period_request_pick(const struct period_request *request, bool with_fields,
			 struct read_request *reading)
{
	if (request->set)
		reading->picker = period_set_picker(request->set);
	reading->picked_fields = with_fields;
}
