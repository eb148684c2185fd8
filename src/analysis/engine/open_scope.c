#include "analysis/engine/open_scope.h"

static void hold_row(void *context, const struct table_spec *spec, const struct cell *cells)
{
	struct open_scope *open = context;
	size_t at = 0;

	while (at < open->held_logs.count && open->held_logs.items[at]->spec != spec)
		at++;
	if (at == open->held_logs.count)
		VEC_PUSH(&open->held_logs, table_new(spec));
	table_add_row(open->held_logs.items[at], cells, spec->column_count);
}

void open_scope_release_logs(const struct open_scope *open, const struct log_sink *sink)
{
	VEC_FOR_EACH(log, &open->held_logs)
		TABLE_SCAN(cell, row, *log)
			sink->row(sink->context, (*log)->spec, row);
}

static struct scope *scope_in(struct open_scope *open, const struct scope *pattern,
			      struct model *model)
{
	struct scope *scope = open->scopes;

	while (scope->model && scope->model != model)
		scope++;
	if (!scope->model)
		*scope = scope_for_model(pattern, model);
	return scope;
}

struct open_scope *open_scope_new(const struct scope *pattern, struct team *team, uint64_t begin_ns,
				  bool *own_tasks, bool holds_logs)
{
	size_t count = pattern->plan->analyses.count;
	struct open_scope *open = memory_new(1, sizeof(*open) + count * sizeof(*open->analyses));
	struct scope own = *pattern;

	open->plan = pattern->plan;
	open->begin_ns = own.begin_ns = begin_ns;
	if (holds_logs)
		own.log = (struct log_sink){ hold_row, open };
	if (own_tasks) {
		own.selection.tasks = open->own_tasks = own_tasks;
		own.selection.task_count = own.names->all.count;
		own.selection.is_everything = false;
	}
	for (size_t i = 0; i < count; i++) {
		const struct analysis *analysis = own.plan->analyses.items[i];
		struct scope *scope = scope_in(open, &own, team_model(team, analysis->parts));
		struct scope **state = memory_new(1, analysis->state_size);

		*state = scope;
		open->analyses[i] = (struct open_analysis){ scope, state };
		if (analysis->open)
			analysis->open(state);
		for (int kind = FIRST_NOTICE; kind < NOTICE_KIND_COUNT; kind++)
			if (analysis->on[kind])
				model_listen(scope->model, kind, analysis->on[kind], state);
	}
	return open;
}

static void plan_task_tables(const struct plan *whole, struct plan *into)
{
	*into = (struct plan){ .is_summary = whole->is_summary };
	VEC_FOR_EACH(options, &whole->options)
		VEC_PUSH(&into->options, *options);
	VEC_FOR_EACH(analysis, &whole->analyses) {
		size_t count_before = into->tables.count;

		for (const struct table_offer *offer = (*analysis)->tables; offer && offer->spec;
		     offer++)
			if (spec_has_tasks(offer->spec) &&
			    (offer->is_ingredient || plan_wants(whole, offer->spec)))
				VEC_PUSH(&into->tables, offer->spec);
		if (into->tables.count > count_before)
			VEC_PUSH(&into->analyses, *analysis);
	}
}

void open_scope_follow_moves(struct open_scope *open, struct team *team, const struct moves *moves)
{
	struct scope pattern = open->scopes[0];

	plan_task_tables(open->plan, &open->visit_plan);
	open->moves = moves;
	pattern.plan = &open->visit_plan;
	pattern.warnings = &open->unheard;
	pattern.latencies = (struct latency_sink){ 0 };
	pattern.selection.moves = moves;
	pattern.selection.is_everything = false;
	while (open->visits.count < moves->visit_count) {
		pattern.selection.visit++;
		VEC_PUSH(&open->visits,
			 open_scope_new(&pattern, team, open->begin_ns, NULL, false));
	}
}

static void free_state(struct open_scope *open, size_t at)
{
	const struct analysis *analysis = open->plan->analyses.items[at];
	struct open_analysis *counting = &open->analyses[at];

	if (!counting->state)
		return;
	model_stop_listening(counting->scope->model, counting->state);
	if (analysis->deinit)
		analysis->deinit(counting->state);
	free(TAKE(counting->state));
}

void open_scope_free(struct open_scope *open)
{
	if (!open)
		return;
	for (size_t i = 0; i < open->plan->analyses.count; i++)
		free_state(open, i);
	for (struct scope *scope = open->scopes; scope->model; scope++) {
		VEC_FOR_EACH(table, &scope->tables)
			table_free(*table);
		VEC_FREE(&scope->tables);
		error_free(scope->error);
	}
	VEC_FOR_EACH(table, &open->held_logs)
		table_free(*table);
	VEC_FREE(&open->held_logs);
	VEC_FOR_EACH(visit, &open->visits)
		open_scope_free(*visit);
	VEC_FREE(&open->visits);
	plan_deinit(&open->visit_plan);
	warning_list_deinit(&open->unheard);
	free(open->own_tasks);
	free(open);
}

static void fill_tables(struct open_scope *open, size_t at)
{
	const struct analysis *analysis = open->plan->analyses.items[at];
	struct scope *scope = open->analyses[at].scope;
	bool supported =
		!kinds_any(analysis->needs) || kinds_overlap(analysis->needs, scope->recorded);
	warning_list *warnings = scope->warnings, unheard = { 0 };
	size_t first = scope->tables.count;

	if (!supported)
		scope_warn_not_recorded(scope,
					analysis->topic->recording_option ?: analysis->topic->name,
					analysis->events, "there is nothing to report on them");
	scope->warnings = supported ? warnings : &unheard;
	if (analysis->report)
		analysis->report(open->analyses[at].state);
	/* The next one's tables can use its memory. */
	free_state(open, at);
	scope->warnings = warnings;
	warning_list_deinit(&unheard);
	for (; !supported && first < scope->tables.count; first++)
		table_withdraw(scope->tables.items[first]);
}

static struct moved_rows find_moved_rows(const struct open_scope *open,
					 const struct table_spec *spec)
{
	struct moved_rows moved = { open->moves };

	for (size_t visit = 0; visit < open->visits.count; visit++)
		for (const struct scope *scope = open->visits.items[visit]->scopes; scope->model;
		     scope++)
			VEC_FOR_EACH(table, &scope->tables)
				if ((*table)->spec == spec)
					moved.by_visit[visit] = *table;
	return moved;
}

static void hand_over(const struct open_scope *open, struct scope *scope,
		      const struct table_spec *wanted, const struct grouping *by,
		      struct report *into)
{
	VEC_FOR_EACH(table, &scope->tables) {
		if (!*table || (*table)->spec != wanted ||
		    ((*table)->is_unrecorded && scope->plan->is_summary))
			continue;

		struct moved_rows moved = find_moved_rows(open, wanted);
		group_rows(table, by, scope->names, &moved, scope->warnings);
		VEC_PUSH(&into->tables, TAKE(*table));
	}
}

static struct error *end_analyses(struct open_scope *open, const struct scope_ending *ending)
{
	for (struct scope *scope = open->scopes; scope->model; scope++) {
		scope->end_ns = ending->end_ns;
		scope->recorded = ending->recorded;
		scope->cpu_count = ending->cpu_count;
		scope->is_last = ending->is_last;
		scope->period_task = ending->period_task;
	}
	for (size_t i = 0; i < open->plan->analyses.count; i++)
		fill_tables(open, i);
	for (struct scope *scope = open->scopes; scope->model; scope++)
		TRY(TAKE(scope->error));
	return NULL;
}

static void combine(struct open_scope *open, size_t at, const struct grouping *by,
		    struct report *report)
{
	const struct analysis *analysis = open->plan->analyses.items[at];
	size_t wanted_count = report->tables.count;

	for (const struct table_offer *offer = analysis->tables; offer->spec; offer++)
		if (offer->is_ingredient)
			hand_over(open, open->analyses[at].scope, offer->spec, by, report);
	analysis->combine(report);
	while (report->tables.count > wanted_count)
		table_free(report->tables.items[--report->tables.count]);
}

struct error *open_scope_report(struct open_scope *open, const struct scope_ending *ending,
				const struct grouping *by, struct report *into)
{
	TRY(end_analyses(open, ending));
	VEC_FOR_EACH(visit, &open->visits)
		TRY(end_analyses(*visit, ending));
	VEC_FOR_EACH(wanted, &open->plan->tables)
		for (struct scope *scope = open->scopes; scope->model; scope++)
			hand_over(open, scope, *wanted, by, into);
	for (size_t i = 0; i < open->plan->analyses.count; i++)
		if (open->plan->analyses.items[i]->combine)
			combine(open, i, by, into);
	return NULL;
}
