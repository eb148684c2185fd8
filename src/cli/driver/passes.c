#include "cli/driver/passes.h"

#include "cli/driver/lami.h"

struct error *gather_pass(struct source *source, struct request *request, struct run_sink sink,
			  struct outcome *outcome)
{
	struct progress progress = { 0 };
	CLEANUP(outcome_deinit) struct outcome later = { 0 };

	request->jobs = request->jobs ?: available_cpus();
	request->bounds.top_rows = request->bounds.top_rows ?: USUAL_TOP_ROWS;
	progress_bar_init(&progress.bar);
	sink.progress = progress_show;
	sink.progress_context = &progress;

	struct error *error =
		analyses_run(source, request, &sink, outcome->info ? &later : outcome);
	progress_bar_erase();
	warning_list_append(&outcome->warnings, &later.warnings);
	plan_deinit(&request->plan);
	return error;
}

void warn_of_cut_lists(const struct report *report, const char *remedy, warning_list *warnings)
{
	VEC_FOR_EACH(table, &report->tables)
		if ((*table)->rows_left_out)
			warn_about(warnings, "cut_list", "%s holds only the %d longest; %s",
				   (*table)->spec->name, USUAL_TOP_ROWS, remedy);
}
