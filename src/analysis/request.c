#include "analysis/request.h"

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
