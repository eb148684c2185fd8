/* kblame export and kblame sql. */
#include <unistd.h>

#include "analysis/why/subject.h"
#include "base/nearest.h"
#include "base/text.h"
#include "cli/driver/export_passes.h"
#include "cli/driver/report.h"
#include "output/export/perfetto.h"
#include "output/export/sqlite.h"
#include "output/whole_file.h"

extern const struct command export_command;

struct export_settings {
	struct report_settings report;
	const char *to, *output;
};

static struct error *open_trace(const struct report_settings *settings, const char *path,
				struct source **ret)
{
	TRY(source_open(path, ret));
	report_correct_trace_info(settings, &(*ret)->info);
	return NULL;
}

static struct nearest nearest_table(const char *name)
{
	CLEANUP(text_list_deinit) text_list names = { 0 };

	list_table_names(&export_command, &names);
	return nearest_in_list(name, &names);
}

static struct error *choose_tables(const struct export_settings *settings, spec_list *tables)
{
	static const struct table_spec *const drawn[] = { PERFETTO_TABLES };
	bool is_sqlite = text_equal(settings->to, "sqlite");
	size_t kept = 0;

	if (!is_sqlite && settings->report.table_names.count)
		return error_usage("--table goes with --to sqlite");
	VEC_FOR_EACH(name, &settings->report.table_names) {
		if (!exportable_table(*name))
			return error_usage("--table: no command has a table '%s'%s", *name,
					   nearest_table(*name).hint);
		VEC_PUSH(tables, exportable_table(*name));
	}
	if (tables->count)
		return NULL;
	if (is_sqlite)
		list_exportable_tables(false, tables);
	for (size_t i = 0; !is_sqlite && i < ARRAY_SIZE(drawn); i++)
		VEC_PUSH(tables, drawn[i]);
	/* A critical path crosses CPUs. */
	VEC_FOR_EACH(table, tables)
		if (!settings->report.request.filters.cpus.count ||
		    analysis_of(*table) != &why_analysis)
			tables->items[kept++] = *table;
	tables->count = kept;
	return NULL;
}

static struct error *open_exporter(const struct export_settings *settings,
				   const struct pending_file *file, const spec_list *tables,
				   struct exporter **ret)
{
	if (text_equal(settings->to, "perfetto")) {
		if (isatty(file->fd))
			return error_usage("a Perfetto trace is binary, and not for a terminal");
		*ret = perfetto_exporter_new(file->fd);
		return NULL;
	}
	if (!file->temporary)
		return error_usage("a database must be a regular file, and %s is not", file->path);
	TRY(sqlite_exporter_new(file->temporary, ret));
	VEC_FOR_EACH(table, tables)
		sqlite_declare(*ret, *table);
	return NULL;
}

static struct error *fill(const struct export_settings *settings, struct source *source,
			  const spec_list *tables, struct exporter *exporter,
			  struct outcome *outcome)
{
	struct error *error =
		export_tables(source, &settings->report.request, tables, exporter, outcome);

	if (!error) {
		exporter->finish(exporter, outcome);
		error = error_wrap(TAKE(exporter->error), "%s", settings->output);
	}
	/* With the rest of the trace unread, this cannot pass for a success. */
	if (error && error->kind == ERROR_CANCELLED && settings->report.strict)
		error->kind = ERROR_INPUT;
	return error;
}

static struct error *run_export(struct invocation *invocation)
{
	const struct export_settings *settings = invocation->settings;
	CLEANUP(spec_list_deinit) spec_list tables = { 0 };
	CLEANUP(source_freep) struct source *source = NULL;
	CLEANUP(pending_file_deinit) struct pending_file file = { 0 };
	CLEANUP(exporter_freep) struct exporter *exporter = NULL;
	CLEANUP(outcome_deinit) struct outcome outcome = { 0 };

	if (!settings->to || !settings->output || invocation->operands.count != 1)
		return error_usage("give --to, -o and one trace");
	TRY(choose_tables(settings, &tables));
	TRY(report_plan_output(&settings->report, settings->output));
	TRY(open_trace(&settings->report, invocation->operands.items[0], &source));
	TRY(pending_file_open(settings->output, &file));
	TRY(open_exporter(settings, &file, &tables, &exporter));
	TRY(fill(settings, source, &tables, exporter, &outcome));
	exporter_free(TAKE(exporter));
	TRY(pending_file_commit(&file));
	report_conclude(invocation->settings, &outcome.warnings, true, &invocation->status);
	return NULL;
}

/* SQLite says which table it misses, one at a time, until the query compiles. */
static struct error *find_tables(struct exporter *database, const char *query, spec_list *tables)
{
	for (;;) {
		CLEANUP(freep) char *missing = NULL;

		TRY(sqlite_check_query(database, query, &missing));
		if (!missing)
			return NULL;
		if (!exportable_table(missing) || spec_list_has(tables, exportable_table(missing)))
			return error_usage(
				"query: no table '%s'; 'man 5 kblame-sqlite' lists them%s", missing,
				nearest_table(missing).hint);
		sqlite_declare(database, exportable_table(missing));
		VEC_PUSH(tables, exportable_table(missing));
	}
}

static struct error *print_result(const struct report_settings *settings,
				  const struct outcome *outcome, struct table *table)
{
	CLEANUP(printer_deinit)
	struct printer printer = report_printer(settings);
	struct report report = { outcome->begin_ns, outcome->end_ns, { &table, 1, 1 }, true };

	printer.outcome = outcome;
	printer.names_tables = true;
	return report_print_whole(settings, &printer, &report);
}

static struct error *run_sql(struct invocation *invocation)
{
	const struct report_settings *settings = invocation->settings;
	const char *query = invocation->operands.items[0];
	CLEANUP(spec_list_deinit) spec_list tables = { 0 };
	CLEANUP(source_freep) struct source *source = NULL;
	CLEANUP(exporter_freep) struct exporter *database = NULL;
	CLEANUP(outcome_deinit) struct outcome outcome = { 0 };
	CLEANUP(table_freep) struct table *result = NULL;

	if (invocation->operands.count != 2)
		return error_usage("give a query, in quotes, and one trace");
	if (settings->lami.wants_test)
		return open_trace(settings, invocation->operands.items[1], &source);
	TRY(sqlite_exporter_new("", &database));

	CLEANUP(error_freep) struct error *doubt = find_tables(database, query, &tables);
	/* Counters add columns, which only the filled table has. */
	if (!strstr(query, "perf_") || !tables.count)
		TRY(TAKE(doubt));
	TRY(open_trace(settings, invocation->operands.items[1], &source));

	struct request request = settings->request;
	request.bounds.top_rows = settings->has_limit && !settings->limit ? SIZE_MAX : 0;
	TRY(export_tables(source, &request, &tables, database, &outcome));
	database->finish(database, &outcome);
	TRY(TAKE(database->error));
	TRY(sqlite_run_query(database, query, settings->limit, &result));
	TRY(print_result(settings, &outcome, result));
	report_conclude(invocation->settings, &outcome.warnings, settings->format == &json_format,
			&invocation->status);
	return NULL;
}

static void list_tables(spec_list *into)
{
	list_exportable_tables(true, into);
}

/* A result brings its own class, but Trace Compass wants the metadata to have one. */
ROW_TYPE(any_row, (value, "VALUE", UNIT_TEXT));
static const struct table_spec any_result = { "result", "The rows of the query", ROWS_OF(any_row) };

static struct error *run_sql_with_lami(struct invocation *invocation)
{
	return run_with_lami(invocation, &any_result, run_sql);
}

#define AT(member) offsetof(struct export_settings, member)
#define TRACE_OPTIONS \
	&one_window_selection_options, &symbol_options, &page_size_options, &reading_options

/* clang-format off */
static const struct option_group export_options = { "Export", OPTIONS(
	{ "to", 0, "FORMAT", "perfetto or sqlite", option_text, AT(to), .choices = "perfetto sqlite" },
	{ "output", 'o', "FILE", "the file to write", option_text, AT(output) },
	{ "table", 0, "NAME", "for sqlite, only this table (repeatable)", option_list,
	  AT(report.table_names), .list_choices = list_table_names }) };

const struct command export_command = {
	"export", .operands = "TRACE", .list_tables = list_tables,
	.settings_size = sizeof(struct export_settings),
	.run = run_export, .deinit_settings = report_settings_deinit,
	.summary = "Write a trace, or a part of it, for Perfetto or as an SQLite database",
	.groups = OPTION_GROUPS(&export_options, TRACE_OPTIONS),
	.examples = "kblame export --to perfetto -o cut.pftrace --begin +12.3s --end +12.35s trace/\n"
		    "kblame export --to sqlite -o trace.db perf.data",
};

const struct command sql_command = {
	"sql", .operands = "QUERY TRACE", .settings_size = sizeof(struct report_settings),
	.run = run_sql_with_lami, .deinit_settings = report_settings_deinit,
	.summary = "Ask a trace a question in SQL",
	.groups = OPTION_GROUPS(&query_output_options, TRACE_OPTIONS, &lami_options),
	.examples = "kblame sql 'SELECT comm, max(duration_ns) FROM slices GROUP BY 1' perf.data\n"
		    "kblame sql \"SELECT * FROM calls WHERE errno = 'ENOENT'\" --format csv trace/",
};
/* clang-format on */
