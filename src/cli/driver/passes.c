#include "cli/driver/passes.h"

#include "cli/driver/terminal.h"

struct gathering {
	struct gatherer gatherer;
	struct progress_bar bar;
};

static void ignore_scope(void *context, uint64_t begin_ns, uint64_t end_ns)
{
}

static void pass_on_row(void *context, const struct table_spec *table, const struct cell *cells)
{
	const struct gatherer *gatherer = &((struct gathering *)context)->gatherer;

	gatherer->log_row(gatherer->context, table, cells);
}

static struct error *pass_on_report(void *context, struct report *report)
{
	const struct gatherer *gatherer = &((struct gathering *)context)->gatherer;

	return gatherer->report(gatherer->context, report);
}

static struct error *show_progress(void *context, double fraction)
{
	struct gathering *gathering = context;

	progress_bar_show(&gathering->bar, fraction);
	return gathering->gatherer.failure ? TAKE(*gathering->gatherer.failure) : NULL;
}

struct error *gather_pass(struct source *source, struct request *request, struct gatherer gatherer,
			  struct outcome *outcome)
{
	struct gathering gathering = { gatherer };
	const struct run_sink sink = { &gathering, ignore_scope, pass_on_row, pass_on_report,
				       show_progress };
	CLEANUP(outcome_deinit) struct outcome later = { 0 };

	request->jobs = request->jobs ?: available_cpus();
	request->bounds.top_rows = request->bounds.top_rows ?: USUAL_TOP_ROWS;
	progress_bar_init(&gathering.bar);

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
