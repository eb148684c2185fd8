/* Which analyses and tables a command line asks for, and whether its options fit them. */
#include "analysis/sched/cgroups.h"
#include "analysis/sched/cpu.h"
#include "base/nearest.h"
#include "base/text.h"
#include "cli/driver/passes.h"
#include "cli/driver/settings.h"
#include "query/findings.h"

static bool is_offered(const struct request *request, const struct table_offer *offer)
{
	return !request->plan.is_summary || offer->in_summary;
}

static enum view view_of(const struct plan *plan, const struct analysis *analysis,
			 const struct table_offer *offer)
{
	if (!plan->topic || analysis->also_in != plan->topic)
		return offer->view;
	return plan->topic->culprit_option ? VIEW_CULPRITS : VIEW_MAIN;
}

static bool has_findings(const struct plan *plan)
{
	return plan->is_summary || (plan->topic && plan->topic->shows_findings);
}

void plan_command(struct plan *plan, const char *command)
{
	plan->is_summary = text_equal(command, "summary");
	plan->topic = topic_named(command);
	for (const struct analysis *const *analysis = analyses; *analysis; analysis++)
		if (plan->is_summary ? !!(*analysis)->panels
				     : text_in_words((*analysis)->topic->name, command) ||
					       analysis_serves(*analysis, plan->topic))
			VEC_PUSH(&plan->analyses, *analysis);
}

void list_command_tables(const struct command *command, spec_list *into)
{
	CLEANUP(plan_deinit) struct plan plan = { 0 };

	if (command->list_tables) {
		command->list_tables(into);
		return;
	}
	plan_command(&plan, command->name);
	if (has_findings(&plan))
		VEC_PUSH(into, &findings_table);
	VEC_FOR_EACH(analysis, &plan.analyses)
		for (const struct table_offer *offer = (*analysis)->tables; offer->spec; offer++)
			if (!plan.is_summary || offer->in_summary)
				VEC_PUSH(into, offer->spec);
}

void list_table_names(const struct command *command, text_list *into)
{
	CLEANUP(spec_list_deinit) spec_list tables = { 0 };

	list_command_tables(command, &tables);
	VEC_FOR_EACH(table, &tables)
		VEC_PUSH(into, memory_copy_text((*table)->name));
}

void list_column_names(const struct command *command, text_list *into)
{
	CLEANUP(spec_list_deinit) spec_list tables = { 0 };

	list_command_tables(command, &tables);
	VEC_FOR_EACH(table, &tables)
		for (size_t at = 0; at < (*table)->column_count; at++)
			if ((*table)->shape != SHAPE_LOG &&
			    (*table)->columns[at].level != LEVEL_HIDDEN)
				VEC_PUSH(into, memory_copy_text((*table)->columns[at].name));
}

static struct error *choose_named_table(struct request *request, const char *name)
{
	CLEANUP(buffer_deinit) struct buffer names = { 0 };
	struct nearest nearest = { name };

	VEC_FOR_EACH(analysis, &request->plan.analyses) {
		for (const struct table_offer *offer = (*analysis)->tables; offer->spec; offer++) {
			if (!is_offered(request, offer))
				continue;
			buffer_format(&names, "%s%s", names.size ? ", " : "", offer->spec->name);
			nearest_offer(&nearest, offer->spec->name);
			if (!text_equal(offer->spec->name, name))
				continue;
			if (!plan_wants(&request->plan, offer->spec))
				VEC_PUSH(&request->plan.tables, offer->spec);
			return NULL;
		}
	}
	const struct analysis *owner = NULL;
	if (find_offer(name, &owner))
		return error_usage("--table: '%s' is none of %s; 'kblame %s' has it", name,
				   buffer_text(&names), owner->topic->name);
	return error_usage("--table: '%s' is none of %s%s", name, buffer_text(&names),
			   nearest.hint);
}

static bool has_view_flag(const struct report_settings *settings)
{
	return settings->top || settings->histogram || settings->log || settings->culprits;
}

/* In text a view takes the place of the usual tables; JSON keeps them, as scripts expect them. */
static bool shows_view(const struct report_settings *settings, enum view view)
{
	bool is_json = settings->format == &json_format;

	switch (view) {
	case VIEW_MAIN:
		return is_json || !has_view_flag(settings);
	case VIEW_DETAIL:
		return is_json || settings->request.plan.is_summary;
	case VIEW_TOP:
		return settings->top;
	case VIEW_HISTOGRAM:
		return settings->histogram;
	case VIEW_CULPRITS:
		return settings->culprits || settings->request.plan.is_summary;
	case VIEW_LOG:
		return settings->log;
	case VIEW_BY_NAME:
		return settings->request.plan.is_summary;
	default:
		return false;
	}
}

static void choose_usual_tables(struct report_settings *settings)
{
	struct request *request = &settings->request;
	bool has_log = false;

	VEC_FOR_EACH(analysis, &request->plan.analyses) {
		for (const struct table_offer *offer = (*analysis)->tables; offer->spec; offer++) {
			bool is_log = offer->spec->shape == SHAPE_LOG;

			if (!is_offered(request, offer) ||
			    plan_wants(&request->plan, offer->spec) ||
			    !shows_view(settings, view_of(&request->plan, *analysis, offer)) ||
			    (is_log && has_log))
				continue;
			VEC_PUSH(&request->plan.tables, offer->spec);
			has_log |= is_log;
		}
	}
	if (settings->format->has_one_table && !request->plan.wants_findings)
		request->plan.tables.count = MIN(request->plan.tables.count, 1);
}

static bool offers_wanted(const struct request *request, const struct analysis *analysis, int view)
{
	for (const struct table_offer *offer = analysis->tables; offer->spec; offer++)
		if (plan_wants(&request->plan, offer->spec) &&
		    (view < 0 || (int)view_of(&request->plan, analysis, offer) == view))
			return true;
	return false;
}

static bool wants_view(const struct request *request, enum view view)
{
	VEC_FOR_EACH(analysis, &request->plan.analyses)
		if (offers_wanted(request, *analysis, (int)view))
			return true;
	return false;
}

static void drop_idle_analyses(struct request *request)
{
	size_t kept = 0;

	VEC_FOR_EACH(analysis, &request->plan.analyses)
		if (offers_wanted(request, *analysis, -1))
			request->plan.analyses.items[kept++] = *analysis;
	request->plan.analyses.count = kept;
}

static const struct column *find_wanted_column(const struct request *request, const char *name)
{
	VEC_FOR_EACH(table, &request->plan.tables)
		for (size_t at = 0; (*table)->shape != SHAPE_LOG && at < (*table)->column_count;
		     at++)
			if (text_equal((*table)->columns[at].name, name))
				return &(*table)->columns[at];
	return NULL;
}

static struct error *check_tables(const struct report_settings *settings)
{
	const struct request *request = &settings->request;
	size_t logs = 0;

	VEC_FOR_EACH(table, &request->plan.tables)
		logs += (*table)->shape == SHAPE_LOG;
	if (logs > 1)
		return error_usage("only one log can be printed at a time");
	if (settings->format->has_one_table &&
	    (settings->table_names.count > 1 ||
	     settings->top + settings->histogram + settings->log + settings->culprits > 1))
		return error_usage("--format %s holds one table only", settings->format->name);
	if ((settings->top && !wants_view(request, VIEW_TOP)) ||
	    (settings->histogram && !wants_view(request, VIEW_HISTOGRAM)) ||
	    (settings->culprits && !wants_view(request, VIEW_CULPRITS)) ||
	    (settings->log && !wants_view(request, VIEW_LOG)))
		return error_usage("--table leaves out the table that another option asks for");
	if (request->by && !find_wanted_column(request, COLUMN(task)))
		return error_usage(
			"--by applies to tables with a row per task, and there is none here");
	if (request->bounds.max_ns && request->bounds.min_ns > request->bounds.max_ns)
		return error_usage("--min is above --max");
	return NULL;
}

/* They are drawn from all the summary's tables, whichever of those are shown. */
static bool wants_findings(const struct report_settings *settings)
{
	if (settings->table_names.count)
		return text_list_has(&settings->table_names, findings_table.name);
	return !settings->format->has_one_table;
}

static struct error *plan_metrics(struct report_settings *settings)
{
	struct request *request = &settings->request;

	if (settings->table_names.count || settings->sort_columns.count || settings->has_limit ||
	    settings->wide || settings->save_path || request->window.periods.set ||
	    (settings->has_grouping && !(request->by && request->by->is_cgroup)))
		return error_usage(
			"--format openmetrics has its own series, by cgroup, so it goes with "
			"none of --table, --sort, --limit, --wide, --by, --period and --save");
	request->by = NULL;
	VEC_PUSH(&request->plan.analyses, &any_cgroups_analysis);
	VEC_PUSH(&request->plan.tables, &cgroups_table);
	return NULL;
}

struct error *report_plan(struct report_settings *settings, const char *command)
{
	struct request *request = &settings->request;

	settings->format = settings->format ?: &text_format;
	request->jobs = request->jobs ?: available_cpus();
	if (settings->format == &openmetrics_format)
		return plan_metrics(settings);
	request->bounds.top_rows = settings->has_limit ? settings->limit : USUAL_TOP_ROWS;
	/* A command may have chosen among analyses that the registry does not list. */
	if (!request->plan.analyses.count)
		plan_command(&request->plan, command);
	request->plan.wants_findings = has_findings(&request->plan) && wants_findings(settings);
	VEC_FOR_EACH(name, &settings->table_names)
		if (!request->plan.wants_findings || !text_equal(*name, findings_table.name))
			TRY(choose_named_table(request, *name));
	if (!settings->table_names.count || request->plan.wants_findings)
		choose_usual_tables(settings);
	drop_idle_analyses(request);
	/* A table that was asked for by name must say why it is empty. */
	request->plan.is_summary &= !settings->table_names.count || request->plan.wants_findings;
	TRY(plan_periods(request, settings->measures_periods || text_equal(command, "periods"),
			 lami_is_probing(&settings->lami)));
	return check_tables(settings);
}

static bool can_sort_by(const struct request *request, const struct trace_info *info,
			const char *name)
{
	const struct column *column = find_wanted_column(request, name);

	VEC_FOR_EACH(counter, &info->coverage.counter_names)
		if (text_equal(*counter, name) && find_wanted_column(request, COLUMN(cpu_ns)))
			return true;
	if (request->by && grouping_adds_column(request->by, name))
		return true;
	return column && column->level != LEVEL_HIDDEN;
}

struct error *report_refuse_order(const char *name, const struct table_spec *const *tables,
				  size_t count)
{
	struct nearest nearest = { name + (*name == '+' || *name == '-') };

	for (size_t i = 0; i < count; i++)
		for (size_t at = 0; at < tables[i]->column_count; at++)
			if (tables[i]->shape != SHAPE_LOG &&
			    tables[i]->columns[at].level != LEVEL_HIDDEN)
				nearest_offer(&nearest, tables[i]->columns[at].name);
	return error_usage("--sort: no table here has a column '%s'%s", name,
			   *nearest.hint && !nearest.is_same
				   ? nearest.hint
				   : "; --format csv shows a table's names");
}

struct error *report_check_order(const struct report_settings *settings,
				 const struct trace_info *info)
{
	const struct request *request = &settings->request;

	if (settings->sort_columns.count && request->plan.tables.count == 1 &&
	    request->plan.tables.items[0]->shape == SHAPE_LOG)
		return error_usage("--sort: a log is always in time order");
	VEC_FOR_EACH(name, &settings->sort_columns)
		if (!can_sort_by(request, info, *name + (**name == '+' || **name == '-')))
			return report_refuse_order(*name, request->plan.tables.items,
						   request->plan.tables.count);
	return NULL;
}
