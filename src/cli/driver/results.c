#include "cli/driver/results.h"

#include "analysis/boot/boot.h"
#include "analysis/sched/cpu.h"
#include "analysis/why/steps.h"
#include "base/file.h"
#include "base/outputs.h"
#include "base/text.h"
#include "cli/driver/passes.h"
#include "output/whole_file.h"
#include "query/findings.h"
#include "query/ranking.h"
#include "query/saved.h"

#define HEAD_BYTES 512

#define AT(member) offsetof(struct report_settings, member)

/* clang-format off */
const struct option_group saving_options = { "Saving", OPTIONS(
	{ "save", 0, "FILE", "also write the result for 'kblame diff', 'check' and 'merge'",
	  option_text, AT(save_path) },
	{ "host", 0, "NAME", "the host's name in it (default: the one that the trace gives)",
	  option_text, AT(host) }) };
/* clang-format on */

struct loader {
	struct source *source;
	const struct report_settings *settings;
	const spec_list *wanted;
	struct result *result;
	struct report report; /* of the current pass */
	struct path_digest path;
	struct outcome outcome;
};

static void loader_deinit(struct loader *loader)
{
	report_deinit(&loader->report);
	path_digest_deinit(&loader->path);
	outcome_deinit(&loader->outcome);
	source_free(loader->source);
}

void result_take_report(struct result *result, struct report *report, const struct outcome *outcome,
			const spec_list *wanted, bool with_findings)
{
	VEC_FOR_EACH(table, &report->tables)
		table_derive(*table);
	if (with_findings) {
		struct table *findings = findings_for_rules(report, outcome);

		VEC_PUSH(&report->tables, findings);
		result->has_findings_of_path = path_ranks_findings(outcome->path);
	}
	VEC_FOR_EACH(table, &report->tables) {
		result_add_table(result, *table, report->end_ns - report->begin_ns);
		if (wanted && spec_list_has(wanted, (*table)->spec))
			VEC_PUSH(&result->originals, TAKE(*table));
	}
	report_deinit(report);
}

static bool wants_offer(const struct loader *loader, const struct analysis *analysis,
			const struct table_offer *offer)
{
	const spec_list *wanted = loader->wanted;
	bool is_usual = result_holds(analysis, offer) && (analysis->panels || loader->source->boot);

	if (loader->source->boot && analysis != &boot_analysis)
		return false;
	if (!wanted)
		return is_usual;
	return spec_list_has(wanted, offer->spec) ||
	       (is_usual && spec_list_has(wanted, &hosts_table)) ||
	       (offer->in_summary && spec_list_has(wanted, &findings_table));
}

/* `alone` is the one analysis of this pass, or NULL for those of the summary. */
static struct error *run_pass(struct loader *loader, const struct analysis *alone)
{
	struct request request = loader->settings->request; /* whose filters it borrows */

	request.plan.is_summary = true;
	request.plan.wants_findings =
		!alone && loader->wanted && spec_list_has(loader->wanted, &findings_table);
	for (const struct analysis *const *analysis = analyses; *analysis; analysis++)
		for (const struct table_offer *offer = (*analysis)->tables; offer->spec; offer++)
			if ((alone ? *analysis == alone : !!(*analysis)->panels) &&
			    wants_offer(loader, *analysis, offer))
				plan_add_table(&request.plan, offer->spec);

	bool wants_steps =
		!alone && (!loader->wanted || spec_list_has(loader->wanted, &wall_time_table));
	/* The pass needs something to do, even if only the path is wanted. */
	if (wants_steps && !loader->source->boot)
		plan_add_table(&request.plan, &cpu_totals_table);
	if (!request.plan.tables.count)
		return NULL;

	bool wants_findings = request.plan.wants_findings;
	bool wants_path = (wants_findings || wants_steps) && !loader->source->boot;
	loader->path.wants_wall_steps |= wants_steps;
	if (wants_path)
		plan_add_goal(&request.plan, &loader->path);
	TRY(gather_pass(loader->source, &request,
			(struct run_sink){ &loader->report, .report = take_report },
			&loader->outcome));
	if (wants_path && loader->path.goal)
		TRY(digest_path(loader->source, &request, &loader->path, &loader->outcome, NULL));
	result_take_report(loader->result, &loader->report, &loader->outcome, loader->wanted,
			   wants_findings);
	return NULL;
}

static void add_path(struct result *result, const struct outcome *outcome)
{
	if (outcome->path)
		result_add_path(result, outcome->path->wall_steps.table, outcome->path->wall_ns);
}

static struct error *analyse(const char *path, const struct report_settings *settings,
			     const spec_list *wanted, struct result *ret)
{
	CLEANUP(loader_deinit) struct loader loader = { NULL, settings, wanted, ret };

	TRY(source_open_boot_or_trace(path, &loader.source));
	report_correct_trace_info(settings, &loader.source->info);
	TRY(run_pass(&loader, NULL));
	/* Some of the others read differently, which would change their neighbours' numbers. */
	for (const struct analysis *const *analysis = analyses; *analysis; analysis++)
		if (!(*analysis)->panels)
			TRY(run_pass(&loader, *analysis));
	loader.outcome.info = &loader.source->info;
	ret->is_from_trace = !loader.source->boot;
	add_path(ret, &loader.outcome);
	result_describe_run(ret, &loader.outcome, NULL);
	return NULL;
}

static bool read_head(const char *path, struct buffer *into)
{
	CLEANUP(file_deinit) struct file file = { 0 };
	CLEANUP(error_freep) struct error *error = NULL;

	if (text_equal(path, "-") || !path_is_file(path))
		return false;
	error = file_open(path, &file) ?: file_read_into(&file, 0, HEAD_BYTES, into);
	return !error;
}

bool path_is_saved_result(const char *path)
{
	CLEANUP(buffer_deinit) struct buffer head = { 0 };

	return read_head(path, &head) && saved_is_at_start(buffer_text(&head));
}

static struct error *read_saved(const char *path, const struct report_settings *settings,
				struct result *ret)
{
	CLEANUP(buffer_deinit) struct buffer content = { 0 };
	const struct request *request = &settings->request;

	if (request->window.begin.kind || request->window.end.kind ||
	    filters_select_tasks(&request->filters) || request->filters.cpus.count)
		return error_usage("'%s' is a saved result, to which no window or filter can be "
				   "applied; give them to 'kblame summary --save'",
				   path);
	if (request->symbol_files.kallsyms || request->symbol_files.vmlinux ||
	    request->symbol_files.symfs)
		return error_usage(
			"'%s' is a saved result, whose functions are already named; give "
			"the symbols to 'kblame summary --save'",
			path);
	TRY(file_read_whole(path, MOST_SAVED_BYTES, &content));
	return error_wrap(saved_read(buffer_text(&content), content.size, ret), "%s", path);
}

struct error *result_load(const char *path, const struct report_settings *settings,
			  const spec_list *wanted, struct result *ret)
{
	TRY(path_is_saved_result(path) ? read_saved(path, settings, ret)
				       : analyse(path, settings, wanted, ret));
	result_name_unnamed_host(ret, path);
	return outputs_check();
}

struct error *results_check_options(const struct report_settings *settings, bool has_trace)
{
	return has_trace
		       ? NULL
		       : report_refuse_trace_options(settings, "a saved result or a boot archive");
}

struct error *result_save(const struct result *result, const char *path)
{
	CLEANUP(buffer_deinit) struct buffer content = { 0 };

	saved_write(result, &content);
	if (content.size > MOST_SAVED_BYTES)
		return error_new("%s: the result is larger than a saved one may be", path);
	return write_whole_file(path, &content);
}

struct error *saving_plan_output(const struct report_settings *settings)
{
	if (settings->save_path && text_equal(settings->save_path, "-"))
		return error_usage("--save needs a file, as the report goes to standard output");
	return report_plan_output(settings, settings->save_path);
}

struct error *saving_plan(struct report_settings *settings, const char *command)
{
	struct request *request = &settings->request;
	bool is_boot = text_equal(command, "boot");

	if (!settings->save_path)
		return settings->host ? error_usage("--host needs --save") : NULL;
	if (window_is_cut_up(&request->window) || (request->by && !request->by->is_portable))
		return error_usage(
			"--save keeps one window with a row per command, so it cannot go "
			"with --interval, --period, --by process, --by cgroup or --by tree");
	settings->shown_tables = request->plan.tables.count;
	for (const struct analysis *const *analysis = analyses; *analysis; analysis++)
		for (const struct table_offer *offer = (*analysis)->tables; offer->spec; offer++)
			if (result_holds(*analysis, offer) &&
			    is_boot == (*analysis == &boot_analysis))
				plan_add_table(&request->plan, offer->spec);
	return NULL;
}

struct error *saving_finish(struct report_settings *settings, const struct outcome *outcome,
			    struct report *report)
{
	CLEANUP(result_deinit) struct result result = { 0 };
	size_t kept = 0;

	settings->request.plan.tables.count = settings->shown_tables;
	VEC_FOR_EACH(table, &report->tables) {
		const struct analysis *analysis = NULL;
		const struct table_offer *offer = find_offer((*table)->spec->name, &analysis);

		if (result_holds(analysis, offer))
			result_add_table(&result, *table, report->end_ns - report->begin_ns);
		if (!result_holds(analysis, offer) ||
		    plan_wants(&settings->request.plan, (*table)->spec))
			report->tables.items[kept++] = *table;
		else
			table_free(*table);
	}
	report->tables.count = kept;
	add_path(&result, outcome);
	result_describe_run(&result, outcome, settings->host);
	return result_save(&result, settings->save_path);
}
