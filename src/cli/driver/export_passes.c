#include "cli/driver/export_passes.h"

#include "base/text.h"
#include "cli/driver/passes.h"
#include "query/arrange.h"

struct export_run {
	struct exporter *exporter;
	warning_list *warnings;
	bool has_failed;
};

const struct table_spec *exportable_table(const char *name)
{
	const struct analysis *analysis = NULL;
	const struct table_offer *offer = find_offer(name, &analysis);

	return offer && analysis->topic->export != EXPORT_NOTHING ? offer->spec : NULL;
}

const struct analysis *analysis_of(const struct table_spec *table)
{
	const struct analysis *analysis = NULL;

	find_offer(table->name, &analysis);
	return analysis;
}

void list_exportable_tables(bool all, spec_list *into)
{
	for (const struct analysis *const *each = analyses; *each; each++) {
		enum topic_export export = (*each)->topic->export;

		for (const struct table_offer *offer = (*each)->tables; offer->spec; offer++) {
			bool is_usual = offer->view == VIEW_MAIN || offer->view == VIEW_DETAIL;

			if (all ? export != EXPORT_NOTHING
				: export == EXPORT_ALL_TABLES ||
					    (export == EXPORT_USUAL_TABLES && is_usual))
				VEC_PUSH(into, offer->spec);
		}
	}
}

static void log_row(void *context, const struct table_spec *table, const struct cell *cells)
{
	struct export_run *run = context;

	run->exporter->log_row(run->exporter, table, cells);
	run->has_failed = run->exporter->error;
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
			    const spec_list *tables, struct exporter *exporter,
			    struct outcome *outcome)
{
	struct export_run run = { exporter, &outcome->warnings };
	const struct run_sink sink = { &run, NULL, log_row, add_tables,
				       .has_enough = &run.has_failed };
	const struct analysis *const *alone = analyses;

	/* First those that can share a pass; then the others, the costliest last. */
	while (*alone)
		alone++;
	for (;; alone--) {
		struct request part = *request;

		VEC_FOR_EACH(table, tables) {
			const struct analysis *analysis = analysis_of(*table);

			if (*alone == (analysis->topic->needs_own_pass ? analysis : NULL))
				plan_add_table(&part.plan, *table);
		}
		/* With no table at all, a pass still tells the trace's span. */
		if (part.plan.tables.count || (!tables->count && !*alone))
			TRY(gather_pass(source, &part, sink, outcome));
		if (alone == analyses)
			break;
	}
	return NULL;
}
