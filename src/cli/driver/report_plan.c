/* Which analyses and tables a command line asks for, and whether its options fit them. */
#include "base/nearest.h"
#include "base/text.h"
#include "cli/commands/periods.h"
#include "cli/driver/passes.h"
#include "cli/driver/terminal.h"

static bool is_offered(const struct request *request, const struct table_offer *offer)
{
	return !request->is_summary || offer->in_summary;
}

void report_choose_analyses(struct request *request, const char *command)
{
	request->is_summary = text_equal(command, "summary");
	for (const struct analysis *const *analysis = analyses; *analysis; analysis++)
		if (request->is_summary ? !!(*analysis)->panels
					: text_in_words((*analysis)->command, command))
			VEC_PUSH(&request->analyses, *analysis);
}

static struct error *choose_named_table(struct request *request, const char *name)
{
	CLEANUP(buffer_deinit) struct buffer names = { 0 };
	struct nearest nearest = { name };

	VEC_FOR_EACH(analysis, &request->analyses) {
		for (const struct table_offer *offer = (*analysis)->tables; offer->spec; offer++) {
			if (!is_offered(request, offer))
				continue;
			buffer_format(&names, "%s%s", names.size ? ", " : "", offer->spec->name);
			nearest_offer(&nearest, offer->spec->name);
			if (!text_equal(offer->spec->name, name))
				continue;
			if (!request_wants(request, offer->spec))
				VEC_PUSH(&request->tables, offer->spec);
			return NULL;
		}
	}
	const struct analysis *owner = NULL;
	if (find_offer(name, &owner))
		return error_usage("--table: '%s' is none of %s; 'kblame %s' has it", name,
				   buffer_text(&names), owner->command);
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
		return is_json || settings->request.is_summary;
	case VIEW_TOP:
		return settings->top;
	case VIEW_HISTOGRAM:
		return settings->histogram;
	case VIEW_CULPRITS:
		return settings->culprits;
	case VIEW_LOG:
		return settings->log;
	default:
		return false;
	}
}

static void choose_usual_tables(struct report_settings *settings)
{
	struct request *request = &settings->request;
	bool has_log = false;

	VEC_FOR_EACH(analysis, &request->analyses) {
		for (const struct table_offer *offer = (*analysis)->tables; offer->spec; offer++) {
			bool is_log = offer->spec->shape == SHAPE_LOG;

			if (!is_offered(request, offer) || request_wants(request, offer->spec) ||
			    !shows_view(settings, offer->view) || (is_log && has_log))
				continue;
			VEC_PUSH(&request->tables, offer->spec);
			has_log |= is_log;
		}
	}
	if (settings->format->has_one_table && !request->wants_findings)
		request->tables.count = MIN(request->tables.count, 1);
}

static bool offers_wanted(const struct request *request, const struct analysis *analysis, int view)
{
	for (const struct table_offer *offer = analysis->tables; offer->spec; offer++)
		if (request_wants(request, offer->spec) && (view < 0 || (int)offer->view == view))
			return true;
	return false;
}

static bool wants_view(const struct request *request, enum view view)
{
	VEC_FOR_EACH(analysis, &request->analyses)
		if (offers_wanted(request, *analysis, (int)view))
			return true;
	return false;
}

static void drop_idle_analyses(struct request *request)
{
	size_t kept = 0;

	VEC_FOR_EACH(analysis, &request->analyses)
		if (offers_wanted(request, *analysis, -1))
			request->analyses.items[kept++] = *analysis;
	request->analyses.count = kept;
}

static const struct column *find_wanted_column(const struct request *request, const char *name)
{
	VEC_FOR_EACH(table, &request->tables)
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

	VEC_FOR_EACH(table, &request->tables)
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
	if (request->by != BY_THREAD && !find_wanted_column(request, "task"))
		return error_usage(
			"--by applies to tables with a row per task, and there is none here");
	if (request->max_ns && request->min_ns > request->max_ns)
		return error_usage("--min is above --max");
	return NULL;
}

/* They are drawn from all the summary's tables, whichever of those are shown. */
static bool wants_findings(const struct report_settings *settings)
{
	if (settings->table_names.count)
		return text_list_has(&settings->table_names, "findings");
	return !settings->format->has_one_table;
}

struct error *report_plan(struct report_settings *settings, const char *command)
{
	struct request *request = &settings->request;

	settings->format = settings->format ?: &text_format;
	request->jobs = request->jobs ?: available_cpus();
	request->top_rows = settings->has_limit ? settings->limit : USUAL_TOP_ROWS;
	report_choose_analyses(request, command);
	request->wants_findings = request->is_summary && wants_findings(settings);
	VEC_FOR_EACH(name, &settings->table_names)
		if (!request->wants_findings || !text_equal(*name, "findings"))
			TRY(choose_named_table(request, *name));
	if (!settings->table_names.count || request->wants_findings)
		choose_usual_tables(settings);
	drop_idle_analyses(request);
	/* A table that was asked for by name must say why it is empty. */
	request->is_summary &= !settings->table_names.count || request->wants_findings;
	TRY(plan_periods(request, command, lami_is_probing(&settings->lami)));
	return check_tables(settings);
}

static bool can_sort_by(const struct request *request, const struct trace_info *info,
			const char *name)
{
	const struct column *column = find_wanted_column(request, name);

	VEC_FOR_EACH(counter, &info->counter_names)
		if (text_equal(*counter, name) && find_wanted_column(request, "cpu_ns"))
			return true;
	if (request->by != BY_THREAD &&
	    text_in_words(name, request->by == BY_TREE ? "tasks ppid depth" : "tasks"))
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

	if (settings->sort_columns.count && request->tables.count == 1 &&
	    request->tables.items[0]->shape == SHAPE_LOG)
		return error_usage("--sort: a log is always in time order");
	VEC_FOR_EACH(name, &settings->sort_columns)
		if (!can_sort_by(request, info, *name + (**name == '+' || **name == '-')))
			return report_refuse_order(*name, request->tables.items,
						   request->tables.count);
	return NULL;
}
