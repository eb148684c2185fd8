#include "analysis/engine/run.h"

#include "analysis/engine/mismatch.h"
#include "analysis/engine/resident.h"
#include "analysis/engine/runner.h"

#define STRANDS_WITH_LATENCIES (ALL_STRANDS & ~(1U << STRAND_SLAB))

static struct error *place_window(struct run *run)
{
	const struct trace_info *info = &run->source->info;
	uint64_t first_ns = pass_facts(run->pass)->begin_ns;

	run->outcome->trace_begin_ns = first_ns;
	run->begin_ns = info->coverage.from_ns;
	run->end_ns = UINT64_MAX;
	TRY(moment_resolve(&run->request->window.begin, info, first_ns, &run->begin_ns));
	TRY(moment_resolve(&run->request->window.end, info, first_ns, &run->end_ns));
	if (run->request->window.begin.kind && run->begin_ns > run->end_ns)
		return error_usage("--begin is after --end");
	run->end_ns = add_saturating(run->end_ns, run->request->window.includes_end);
	if (run->reading.every_event && !run->request->window.begin.kind)
		run->begin_ns = 0;
	run->begin_ns = MAX(run->begin_ns, first_ns);
	if (info->coverage.from_ns > first_ns && !run->reading.every_event)
		warn_about(&run->outcome->warnings, "overwritten_events",
			   "the tracer overwrote old events, and all CPUs are covered only from "
			   "+%.6fs; %s",
			   (double)(info->coverage.from_ns - first_ns) / (double)NS_PER_SECOND,
			   run->begin_ns < info->coverage.from_ns ? "counts before that are too low"
			   : run->begin_ns == info->coverage.from_ns ? "the report starts there"
								     : "the report starts later");
	return NULL;
}

bool run_needs_moves(const struct run *run)
{
	return run->request->filters.cgroups.count || run->scope.is_by_cgroup;
}

void run_add_team(struct run *run, struct team **ret)
{
	/* Stocks of live memory would put together what a task allocated in different cgroups. */
	bool has_many_scopes = !run->moves && (window_is_cut_up(&run->request->window) ||
					       run->windowing->needs_survey);

	run->team = *ret = team_new((struct team_setting){
		&run->source->info, run->source->reader, &run->first, run->survey, &run->symbols,
		run->request->jobs, has_many_scopes, run->needs_births });
}

struct error *run_begin_pass(struct run *run)
{
	pass_free(TAKE(run->pass));
	run->pass_ended = false;
	return pass_start(run->source->reader, &run->reading, run->request->jobs, &run->pass);
}

static struct error *start_pass(struct run *run, struct team **ret)
{
	run_add_team(run, ret);
	TRY(run_begin_pass(run));
	return run->survey ? NULL : place_window(run);
}

/* Filters, intervals and periods need what only the end of the window tells, such as last names. */
static struct error *survey(struct run *run)
{
	const struct read_request whole = run->reading;

	run->progress_span = 0.5;
	run->reading.fields = run->reading.cache_names = false;
	run->reading.picked_fields = run->request->window.periods.makes_windows;
	TRY(start_pass(run, &run->survey_team));
	run->survey = team_model(run->team, NULL);
	run->survey->remembers_broken_runs = true;

	const struct moves *moves =
		run_needs_moves(run) ? model_add(run->survey, &moves_part) : NULL;
	TRY(run->windowing->look_ahead(run, run->survey, run->end_ns));
	run->moves = moves && moves->movers.count ? moves : NULL;
	if (run->scope.is_by_cgroup)
		warn_of_ungrouped_time(moves, &run->outcome->warnings);
	run->progress_from = 0.5;

	const struct pass_facts *facts = pass_facts(run->pass);
	if (facts->end_ns >= run->begin_ns)
		run->end_ns = MAX(MIN(run->end_ns, facts->end_ns), run->begin_ns);
	kinds_add(&run->outcome->recorded, facts->seen);
	run->outcome->cpu_count = facts->cpu_count;
	pass_free(TAKE(run->pass));
	run->reading = whole;
	return NULL;
}

static bool writes_log(const struct plan *plan, const struct analysis *analysis)
{
	for (const struct table_offer *offer = analysis->tables; offer->spec; offer++)
		if (offer->spec->shape == SHAPE_LOG && plan_wants(plan, offer->spec))
			return true;
	return false;
}

/* What goes to one sink must come in one order. A strand without events is not worth a core. */
static void join_strands(struct run *run)
{
	const struct plan *plan = &run->request->plan;
	struct kind_set declared = run->source->info.coverage.declared;

	if (run->looks_back)
		team_join(run->team, ALL_STRANDS);
	VEC_FOR_EACH(each, &plan->analyses) {
		const struct analysis *analysis = *each;
		unsigned strands = strands_of(analysis->parts);
		bool is_idle = kinds_any(declared) && kinds_any(analysis->needs) &&
			       !kinds_overlap(declared, analysis->needs);

		if (analysis->hears_latencies)
			strands |= STRANDS_WITH_LATENCIES;
		if (is_idle || writes_log(plan, analysis))
			strands |= 1U << STRAND_CPUS;
		team_join(run->team, strands);
	}
}

struct error *run_prepare_analyses(struct run *run)
{
	const struct request *request = run->request;
	const struct plan *plan = &request->plan;

	join_strands(run);
	run->model =
		team_model(run->team, plan->analyses.count ? plan->analyses.items[0]->parts : NULL);
	run->losses.begin_ns = request->window.begin.kind ? run->begin_ns : 0;
	run->losses.end_ns = UINT64_MAX;
	model_listen(run->model, NOTICE_LOSS, losses_count, &run->losses);
	run->scope.facts = pass_facts(run->pass);
	run->scope = scope_for_model(&run->scope, run->model);
	VEC_FOR_EACH(analysis, &plan->analyses) {
		struct scope scope =
			scope_for_model(&run->scope, team_model(run->team, (*analysis)->parts));

		if ((*analysis)->prepare)
			TRY((*analysis)->prepare(&scope));
	}
	if (run->looks_back && run_needs_moves(run))
		model_add(run->model, &moves_part);
	if (run->looks_back)
		TRY(run_read_history(run));
	run_select_tasks(run);
	return NULL;
}

void run_select_tasks(struct run *run)
{
	const struct request *request = run->request;

	selection_deinit(&run->scope.selection);
	selection_init(&run->scope.selection, &request->filters, run->survey ?: run->model);
	if (request->filters.cgroups.count)
		run->scope.selection.moves = run->moves;
	if (!run->reading.every_event && !run->looks_back)
		selection_focus(&run->scope.selection, &request->filters,
				&run->source->info.recording);
	run->outcome->is_focused = run->scope.selection.hidden_roles & 1 << ROLE_BYSTANDER;
}

static void warn_of_idle_selection(struct run *run)
{
	run->outcome->selects_no_task = !warn_of_idle_filters(
		&run->request->filters, run->scope.names->all.items, run->scope.names->all.count,
		run->survey ?: run->model, &run->outcome->warnings);
}

/* Without this, a CPU's task would be unknown until its first switch. */
static bool needs_first_tasks(const struct trace_info *info, const struct request *request)
{
	if (kinds_any(info->coverage.declared) && !info->coverage.declared.has[EV_SWITCH])
		return false;
	return !info->dialect.events_name_task || request->window.end.kind ||
	       window_is_cut_up(&request->window);
}

/* Listing fields costs several times as much as all else. */
static struct error *skip_early_fields(struct run *run)
{
	uint64_t first_ns;

	TRY(peek_first_time(run->source->reader, &first_ns));
	return moment_resolve(&run->request->window.begin, &run->source->info, first_ns,
			      &run->reading.fields_from_ns);
}

struct error *run_plan_reading(struct run *run)
{
	const struct request *request = run->request;

	VEC_FOR_EACH(analysis, &request->plan.analyses) {
		kinds_add(&run->reading.kinds,
			  kinds_without(analysis_kinds(*analysis), request->ignored_kinds));
		run->needs_births |= (*analysis)->needs_births;
		run->looks_back |= (*analysis)->looks_back;
		if ((*analysis)->adjust_reading)
			(*analysis)->adjust_reading(&run->scope, &run->reading);
	}
	VEC_FOR_EACH(table, &request->plan.tables)
		run->writes_logs |= (*table)->shape == SHAPE_LOG;
	if (request->window.periods.makes_windows)
		period_request_pick(&request->window.periods, run->looks_back, &run->reading);
	if (run->reading.fields && request->window.begin.kind)
		TRY(skip_early_fields(run));
	if (needs_first_tasks(&run->source->info, request))
		TRY(peek_first_tasks(run->source->reader, run->source->info.machine.cpu_count,
				     &run->first));
	return NULL;
}

static struct error *check_mere_profile(const struct run *run)
{
	const char *refusal = run->source->info.coverage.mere_profile;
	bool is_of_use = !refusal || run->reading.every_event;

	VEC_FOR_EACH(analysis, &run->request->plan.analyses)
		is_of_use |= (*analysis)->needs.has[EV_CPU_SAMPLE] ||
			     (*analysis)->needs.has[EV_BLOCK_STACK];
	return is_of_use ? NULL
			 : scratch_translate_error(run->source->scratch, error_new("%s", refusal));
}

struct run *run_new(struct source *source, const struct request *request,
		    const struct run_sink *sink, struct outcome *outcome)
{
	const struct window_request *window = &request->window;
	struct run *run = memory_new(1, sizeof(*run));

	*run = (struct run){
		source, request, window->periods.makes_windows ? &by_periods : window->own ?: &by_intervals,
		sink, outcome, .progress_span = 1,
		.scope = { .plan = &request->plan, .asked = window, .filters = &request->filters,
			   .is_by_cgroup = request->by && request->by->is_cgroup,
			   .bounds = request->bounds, .symbol_files = &request->symbol_files,
			   .warnings = &outcome->warnings, .log = { sink->log_row, sink->context } },
	};
	outcome->info = &source->info;
	outcome->asked = *window;
	outcome->filters = request->filters;
	outcome->by = request->by;
	warning_list_append(&outcome->warnings, &source->info.warnings);
	return run;
}

static struct error *run_plan(struct source *source, const struct request *request,
			      const struct run_sink *sink, struct outcome *outcome)
{
	const struct window_request *window = &request->window;
	CLEANUP(run_freep) struct run *run = run_new(source, request, sink, outcome);

	VEC_FOR_EACH(analysis, &request->plan.analyses)
		if (source->boot && (*analysis)->analyse_archive)
			return (*analysis)->analyse_archive(source, run->scope, sink, outcome);
	TRY(run_plan_reading(run));
	TRY(check_mere_profile(run));
	if (!run->looks_back && (filters_select_tasks(&request->filters) || run_needs_moves(run) ||
				 window_is_cut_up(window) || run->windowing->needs_survey))
		TRY(survey(run));
	TRY(start_pass(run, &run->main_team));
	TRY(run_prepare_analyses(run));
	warn_of_idle_selection(run);
	outcome->begin_ns = run->begin_ns;
	TRY(run->windowing->analyse(run));
	if (sink->resident)
		*sink->resident = resident_new(TAKE(run));
	return NULL;
}

/* One that was asked for alone stays, to say what the trace lacks. */
static bool is_spared(const struct analysis *analysis, const struct plan *plan,
		      const struct source *source)
{
	bool is_alone = !plan->is_summary;

	VEC_FOR_EACH(other, &plan->analyses)
		is_alone &= *other == analysis || (*other)->topic != analysis->topic ||
			    (*other)->is_rarely_recorded;
	return analysis->is_rarely_recorded && !is_alone &&
	       !kinds_overlap(analysis->needs, source->info.coverage.declared);
}

struct error *analyses_run(struct source *source, const struct request *request,
			   const struct run_sink *sink, struct outcome *outcome)
{
	struct request spared = *request;

	memset(&spared.plan.analyses, 0, sizeof(spared.plan.analyses));
	VEC_FOR_EACH(each, &request->plan.analyses)
		if (!is_spared(*each, &request->plan, source))
			VEC_PUSH(&spared.plan.analyses, *each);

	struct error *error = run_plan(source, &spared, sink, outcome);
	VEC_FREE(&spared.plan.analyses);
	return error;
}
