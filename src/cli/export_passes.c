#include "cli/export_passes.h"

#include "base/text.h"
#include "cli/terminal.h"
#include "query/arrange.h"

#define USUAL_TOP_ROWS 100
#define WHOLE_EXPORT "cpu sched irq syscalls io pages slab leaks pressure why export"

/* Looking back, or reading every event, changes what a pass means to the other analyses. */
static const char *const commands_by_pass[] = {
	"cpu sched irq syscalls io pages slab leaks pressure export", "why", "events", "info"
};

struct export_run {
	struct exporter *exporter;
	struct progress_bar bar;
	const volatile sig_atomic_t *stop;
};

static size_t pass_of(const struct analysis *analysis)
{
	size_t pass = 0;

	while (pass < ARRAY_SIZE(commands_by_pass) &&
	       !text_in_words(analysis->command, commands_by_pass[pass]))
		pass++;
	return pass;
}

static const struct analysis *find_table(const char *name, const struct table_spec **ret)
{
	for (const struct analysis *const *analysis = analyses; *analysis; analysis++) {
		for (const struct table_offer *offer = (*analysis)->tables; offer->spec; offer++) {
			if (pass_of(*analysis) < ARRAY_SIZE(commands_by_pass) &&
			    text_equal(offer->spec->name, name)) {
				*ret = offer->spec;
				return *analysis;
			}
		}
	}
	return NULL;
}

const struct table_spec *exportable_table(const char *name)
{
	const struct table_spec *table = NULL;

	find_table(name, &table);
	return table;
}

void list_exportable_tables(bool all, text_list *into)
{
	for (const struct analysis *const *each = analyses; *each; each++) {
		const char *command = (*each)->command;

		for (const struct table_offer *offer = (*each)->tables; offer->spec; offer++) {
			bool is_usual = offer->view == VIEW_MAIN || offer->view == VIEW_DETAIL ||
					text_equal(command, "export");

			if (all ? pass_of(*each) < ARRAY_SIZE(commands_by_pass)
				: is_usual && text_in_words(command, WHOLE_EXPORT))
				VEC_PUSH(into, memory_copy_text(offer->spec->name));
		}
	}
}

static void open_scope(void *context, uint64_t begin_ns, uint64_t end_ns)
{
}

static void log_row(void *context, const struct table_spec *table, const struct cell *cells)
{
	struct exporter *exporter = ((struct export_run *)context)->exporter;

	exporter->log_row(exporter, table, cells);
}

static struct error *add_tables(void *context, struct report *report)
{
	struct exporter *exporter = ((struct export_run *)context)->exporter;

	VEC_FOR_EACH(table, &report->tables) {
		table_arrange(*table, NULL, 0);
		exporter->table(exporter, *table);
	}
	return TAKE(exporter->error);
}

static struct error *show_progress(void *context, double fraction)
{
	struct export_run *run = context;

	if (*run->stop)
		return error_cancelled();
	progress_bar_show(&run->bar, fraction);
	return TAKE(run->exporter->error);
}

static struct error *run_pass(struct source *source, const struct request *request,
			      struct exporter *exporter, struct outcome *outcome)
{
	struct export_run run = { exporter, .stop = stop_signal() };
	const struct run_sink sink = { &run, open_scope, log_row, add_tables, show_progress };
	CLEANUP(outcome_deinit) struct outcome later = { 0 };

	progress_bar_init(&run.bar);

	struct error *error =
		analyses_run(source, request, &sink, outcome->info ? &later : outcome);
	progress_bar_clear(&run.bar);
	warning_list_append(&outcome->warnings, &later.warnings);
	return error;
}

struct error *export_tables(struct source *source, const struct request *request,
			    const text_list *names, struct exporter *exporter,
			    struct outcome *outcome)
{
	struct error *error = NULL;

	for (size_t pass = 0; !error && pass < ARRAY_SIZE(commands_by_pass); pass++) {
		struct request part = *request;
		const struct table_spec *table;

		part.jobs = request->jobs ?: available_cpus();
		part.top_rows = USUAL_TOP_ROWS;
		VEC_FOR_EACH(name, names)
			if (pass_of(find_table(*name, &table)) == pass)
				request_add_table(&part, *name);
		/* With no table at all, a pass still tells the trace's span. */
		if (part.tables.count || (!names->count && !pass))
			error = run_pass(source, &part, exporter, outcome);
		VEC_FREE(&part.analyses);
		VEC_FREE(&part.tables);
	}
	return error;
}
