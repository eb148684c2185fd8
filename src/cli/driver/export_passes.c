#include "cli/driver/export_passes.h"

#include "base/text.h"
#include "cli/driver/passes.h"
#include "query/arrange.h"

#define WHOLE_EXPORT MEASURING_COMMANDS " why export"

/* Looking back, or reading every event, changes what a pass means to the other analyses. */
static const char *const commands_by_pass[] = { (MEASURING_COMMANDS " export"), "why", "events",
						"info" };

struct export_run {
	struct exporter *exporter;
	warning_list *warnings;
};

static size_t pass_of(const struct analysis *analysis)
{
	size_t pass = 0;

	while (pass < ARRAY_SIZE(commands_by_pass) &&
	       !text_in_words(analysis->command, commands_by_pass[pass]))
		pass++;
	return pass;
}

const struct table_spec *exportable_table(const char *name)
{
	const struct analysis *analysis = NULL;
	const struct table_offer *offer = find_offer(name, &analysis);

	return offer && pass_of(analysis) < ARRAY_SIZE(commands_by_pass) ? offer->spec : NULL;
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

static void log_row(void *context, const struct table_spec *table, const struct cell *cells)
{
	struct exporter *exporter = ((struct export_run *)context)->exporter;

	exporter->log_row(exporter, table, cells);
}

static struct error *add_tables(void *context, struct report *report)
{
	const struct export_run *run = context;
	struct exporter *exporter = run->exporter;

	warn_of_cut_lists(report, "its log has all", run->warnings);
	VEC_FOR_EACH(table, &report->tables) {
		table_arrange(*table, NULL, 0);
		exporter->table(exporter, *table);
	}
	return TAKE(exporter->error);
}

struct error *export_tables(struct source *source, const struct request *request,
			    const text_list *names, struct exporter *exporter,
			    struct outcome *outcome)
{
	struct export_run run = { exporter, &outcome->warnings };
	const struct gatherer gatherer = { &run, log_row, add_tables, &exporter->error };

	for (size_t pass = 0; pass < ARRAY_SIZE(commands_by_pass); pass++) {
		struct request part = *request;
		const struct analysis *analysis = NULL;

		VEC_FOR_EACH(name, names)
			if (find_offer(*name, &analysis) && pass_of(analysis) == pass)
				request_add_table(&part, *name);
		/* With no table at all, a pass still tells the trace's span. */
		if (part.tables.count || (!names->count && !pass))
			TRY(gather_pass(source, &part, gatherer, outcome));
	}
	return NULL;
}
