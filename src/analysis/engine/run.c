#include "analysis/engine/run.h"

#include <inttypes.h>

#include "analysis/boot/boot.h"
#include "analysis/engine/edges.h"
#include "analysis/engine/mismatch.h"
#include "analysis/engine/open_scope.h"
#include "analysis/engine/outcome.h"
#include "analysis/period/windows.h"
#include "model/core/cpus.h"
#include "model/sched/states.h"

#define EVENTS_PER_PROGRESS 16384
#define LEAST_LOOK_AHEAD_NS (NS_PER_SECOND / 10)

struct run {
	struct source *source;
	const struct request *request;
	const struct run_sink *sink;
	struct outcome *outcome;
	struct read_request reading;
	first_tasks first;
	uint64_t begin_ns, end_ns; /* as asked for; the trace may end first */

	struct model *survey;
	struct model *model;
	struct pass *pass;
	struct event_run events; /* taken from the pass but not yet fed */
	bool pass_ended;
	bool looks_back;
	double progress_from, progress_span;

	struct scope scope;	       /* what all scopes start as */
	VEC(struct open_scope *) open; /* by window with periods, else just one; NULL once closed */
	struct period_windows windows;
	struct place_finder finder;
	struct losses losses;
};

static void run_deinit(struct run *run);

static struct error *show_progress(const struct run *run)
{
	double done = (double)pass_facts(run->pass)->bytes_read /
		      (double)MAX(run->source->info.size_bytes, 1);

	return run->sink->progress(run->sink->context,
				   run->progress_from + run->progress_span * MIN(done, 1));
}

/* An edge belongs to what follows it, unless the trace ends there. */
static struct error *feed_until(struct run *run, struct model *model, uint64_t edge_ns)
{
	struct event_run *events = &run->events;
	bool is_strict = run->request->edges.count;

	for (ptrdiff_t fed = 0; !run->pass_ended;) {
		if (events->begin == events->end) {
			TRY(pass_next(run->pass, events));
			run->pass_ended = events->begin == events->end;
			if (UNLIKELY(run->pass_ended))
				break;
		}
		if (UNLIKELY(events->end[-1].time_ns >= edge_ns) &&
		    (pass_facts(run->pass)->end_ns > edge_ns || is_strict)) {
			struct event_run before = *events;

			while (events->begin->time_ns < edge_ns)
				events->begin++;
			before.end = events->begin;
			model_feed(model, &before);
			break;
		}
		model_feed(model, events);
		fed += events->end - events->begin;
		events->begin = events->end;
		if (UNLIKELY(fed > EVENTS_PER_PROGRESS)) {
			TRY(show_progress(run));
			run->pass_ended = run->sink->has_enough && *run->sink->has_enough;
			fed = 0;
		}
	}
	return show_progress(run);
}

static struct error *feed_until_place(struct run *run, struct event_place place)
{
	struct event_run *events = &run->events;

	for (size_t runs = 1; !run->pass_ended; runs++) {
		if (events->begin == events->end) {
			TRY(pass_next(run->pass, events));
			run->pass_ended = events->begin == events->end;
			continue;
		}

		struct event_run before = *events;
		before.end = place_finder_seek(&run->finder, &run->reading.picker, events, place);
		model_feed(run->model, &before);
		events->begin = before.end;
		if (events->begin != events->end)
			break;
		if (runs % EVENTS_PER_PROGRESS == 0)
			TRY(show_progress(run));
	}
	return show_progress(run);
}

/* The last events may be of kinds that nobody asked for, so the trace can outlast the pass. */
static bool trace_ends_by(const struct run *run, uint64_t edge_ns)
{
	return run->pass_ended && pass_facts(run->pass)->end_ns <= edge_ns;
}

static struct error *place_window(struct run *run)
{
	const struct trace_info *info = &run->source->info;
	uint64_t first_ns = pass_facts(run->pass)->begin_ns;

	run->outcome->trace_begin_ns = first_ns;
	if (run->request->edges.count) {
		run->begin_ns = run->request->edges.items[0];
		run->end_ns = add_saturating(VEC_LAST(&run->request->edges), 1);
		return NULL;
	}
	run->begin_ns = info->covered_from_ns;
	run->end_ns = UINT64_MAX;
	TRY(moment_resolve(&run->request->begin, info, first_ns, &run->begin_ns));
	TRY(moment_resolve(&run->request->end, info, first_ns, &run->end_ns));
	if (run->request->begin.kind && run->begin_ns > run->end_ns)
		return error_usage("--begin is after --end");
	if (run->reading.every_event && !run->request->begin.kind)
		run->begin_ns = 0;
	run->begin_ns = MAX(run->begin_ns, first_ns);
	if (info->covered_from_ns > first_ns && !run->reading.every_event)
		warn_about(&run->outcome->warnings, "overwritten_events",
			   "the tracer overwrote old events, and all CPUs are covered only from "
			   "+%.6fs; %s",
			   (double)(info->covered_from_ns - first_ns) / (double)NS_PER_SECOND,
			   run->begin_ns < info->covered_from_ns ? "counts before that are too low"
			   : run->begin_ns == info->covered_from_ns ? "the report starts there"
								    : "the report starts later");
	return NULL;
}

static struct error *start_pass(struct run *run, struct model **ret)
{
	pass_free(TAKE(run->pass));
	run->events = (struct event_run){ 0 };
	run->pass_ended = false;
	*ret = model_new(&run->source->info);
	cpus_start_with(*ret, &run->first);
	TRY(pass_start(run->source->reader, &run->reading, run->request->jobs, &run->pass));
	return run->survey && ret != &run->survey ? NULL : place_window(run);
}

static struct error *check_interval_count(const struct run *run, uint64_t end_ns)
{
	uint64_t interval_ns = run->request->interval_ns;
	uint64_t span_ns = end_ns - MIN(run->begin_ns, end_ns);

	if (interval_ns && span_ns / interval_ns >= MOST_INTERVALS)
		return error_usage("--interval would give %" PRIu64 " reports; the limit is %d",
				   span_ns / interval_ns + 1, MOST_INTERVALS);
	return NULL;
}

/* With periods, this pass also finds their windows. */
static struct error *feed_to_plan(struct run *run, struct model *model, uint64_t edge_ns)
{
	const struct request *request = run->request;

	if (!request->periods.makes_windows)
		return feed_until(run, model, edge_ns);
	period_windows_watch(&run->windows, &request->periods, model, run->begin_ns, run->end_ns);
	TRY(feed_until(run, model, edge_ns));

	uint64_t last_ns = request->edges.count ? VEC_LAST(&request->edges) : run->end_ns;
	return period_windows_plan(&run->windows, MIN(last_ns, pass_facts(run->pass)->end_ns),
				   &run->outcome->warnings);
}

/* Filters, intervals and periods need what only the end of the window tells, such as last names. */
static struct error *survey(struct run *run)
{
	bool wants_fields = run->reading.fields, picks_fields = run->reading.picked_fields;

	run->progress_span = 0.5;
	run->reading.fields = false;
	run->reading.picked_fields = run->request->periods.makes_windows;
	TRY(start_pass(run, &run->survey));
	run->survey->remembers_broken_runs = true;

	struct states *states = run->request->interval_ns && run->reading.kinds & states_part.kinds
					? model_use(run->survey, &states_part)
					: NULL;
	if (states)
		states_keep_at_edges(states, run->begin_ns, run->request->interval_ns);
	TRY(feed_to_plan(run, run->survey, run->end_ns));
	run->progress_from = 0.5;

	const struct pass_facts *facts = pass_facts(run->pass);
	uint64_t end_ns = MAX(MIN(run->end_ns, facts->end_ns), run->begin_ns);
	if (!run->request->edges.count)
		run->end_ns = facts->end_ns < run->begin_ns ? run->end_ns : end_ns;
	if (states)
		states_keep_last(states, end_ns);
	run->outcome->recorded |= facts->seen;
	run->outcome->cpu_count = facts->cpu_count;
	TRY(check_interval_count(run, end_ns));
	pass_free(TAKE(run->pass));
	run->reading.fields = wants_fields;
	run->reading.picked_fields = picks_fields;
	return NULL;
}

static void open_scope(struct run *run, uint64_t begin_ns, uint64_t end_ns)
{
	run->sink->open_scope(run->sink->context, begin_ns, end_ns);
	*VEC_REACH(&run->open, 0) = open_scope_new(&run->scope, begin_ns, NULL, false);
}

static struct error *make_report(struct run *run, struct open_scope **open, uint64_t end_ns,
				 struct report *report)
{
	const struct pass_facts *facts = pass_facts(run->pass);
	struct outcome *outcome = run->outcome;
	struct scope *scope = &(*open)->scope;

	outcome->recorded |= run->source->info.declared | facts->seen;
	outcome->cpu_count =
		MAX(outcome->cpu_count, MAX(facts->cpu_count, outcome->info->cpu_count));
	report->begin_ns = scope->begin_ns;
	report->end_ns = outcome->end_ns = scope->end_ns = MAX(end_ns, scope->begin_ns);
	scope->recorded = outcome->recorded;
	scope->cpu_count = MIN(outcome->cpu_count, MOST_CPUS);
	scope->is_last = report->is_last;
	if (end_ns < scope->begin_ns && end_ns >= facts->begin_ns &&
	    scope->begin_ns <= facts->end_ns)
		warn_about(&outcome->warnings, "empty_window",
			   "the window lies outside the trace as far as all CPUs cover it");
	TRY(open_scope_report(*open, report));
	open_scope_free(TAKE(*open));
	return NULL;
}

static void report_deinit(struct report *report)
{
	VEC_FOR_EACH(table, &report->tables)
		table_free(*table);
	VEC_FREE(&report->tables);
}

static void warn_of_absent_cpus(struct run *run)
{
	const id_list *cpus = &run->request->filters.cpus;
	size_t absent = 0;

	VEC_FOR_EACH(cpu, cpus)
		absent += (uint32_t)*cpu >= run->outcome->cpu_count;
	if (absent)
		warn_about(&run->outcome->warnings,
			   absent < cpus->count ? "idle_filter" : "empty_selection",
			   "--cpu selects %s the trace's CPUs, which are 0 to %d",
			   absent < cpus->count ? "more than" : "none of",
			   (int)run->outcome->cpu_count - 1);
}

static struct error *send_report(struct run *run, struct report *report)
{
	if (report->is_last) {
		const struct pass_facts *facts = pass_facts(run->pass);
		bool is_cut_short = run->sink->has_enough && *run->sink->has_enough;

		if (!is_cut_short)
			warn_of_stray_window(run->request, &run->source->info, facts->begin_ns,
					     facts->end_ns, &run->outcome->warnings);
		warn_of_absent_cpus(run);
		outcome_complete(run->outcome, run->model, facts, &run->losses);
	}
	return run->sink->report(run->sink->context, report);
}

static struct error *close_scope(struct run *run, uint64_t end_ns, bool is_last)
{
	CLEANUP(report_deinit) struct report report = { .is_last = is_last };

	TRY(make_report(run, &run->open.items[0], end_ns, &report));
	return send_report(run, &report);
}

static bool awaits_events(const struct scope *unselected)
{
	struct scope window = *unselected;
	bool awaits = false;

	selection_init(&window.selection, &window.request->filters, window.model);
	VEC_FOR_EACH(analysis, &window.request->analyses)
		awaits |= (*analysis)->awaits_events && (*analysis)->awaits_events(&window);
	selection_deinit(&window.selection);
	return awaits;
}

/* Reading stops at the second quiet look in a row: what explains a wake-up can follow it. */
static struct error *read_history(struct run *run)
{
	struct scope window = run->scope;
	uint64_t edge_ns = request_has_windows(run->request) ? UINT64_MAX : run->end_ns;

	window.begin_ns = run->begin_ns;
	window.end_ns = run->end_ns;
	VEC_FOR_EACH(analysis, &run->request->analyses)
		if ((*analysis)->expect_window)
			(*analysis)->expect_window(&window);
	run->losses.end_ns = run->end_ns;
	TRY(feed_to_plan(run, run->model, edge_ns));

	/* A task goes by its name at the window's end, unless a later time chooses it. */
	size_t count = run->model->tasks.all.count;
	CLEANUP(freep) const char **names = memory_new(count, sizeof(*names));
	for (task_id task = 0; task < count; task++)
		names[task] = model_task(run->model, task)->comm;
	for (int quiet_looks = 0; quiet_looks < 2 && !run->pass_ended && edge_ns < UINT64_MAX;) {
		edge_ns = add_saturating(edge_ns,
					 MAX((edge_ns - run->end_ns) / 4, LEAST_LOOK_AHEAD_NS));
		TRY(feed_until(run, run->model, edge_ns));
		for (task_id task = 0; task < count; task++)
			if (names[task] && !run->request->alive_at.kind)
				model_task(run->model, task)->comm = names[task];
		quiet_looks = awaits_events(&window) ? 0 : quiet_looks + 1;
	}
	return check_interval_count(run, MIN(run->end_ns, pass_facts(run->pass)->end_ns));
}

static struct error *prepare_analyses(struct run *run)
{
	const struct request *request = run->request;

	run->model->foresight = run->survey;
	run->losses.begin_ns = request->begin.kind || request->edges.count ? run->begin_ns : 0;
	run->losses.end_ns = UINT64_MAX;
	model_listen(run->model, NOTICE_LOSS, losses_count, &run->losses);
	run->scope = (struct scope){ .model = run->model,
				     .request = request,
				     .names = &(run->survey ?: run->model)->tasks,
				     .facts = pass_facts(run->pass),
				     .warnings = &run->outcome->warnings,
				     .log = { run->sink->log_row, run->sink->context } };
	VEC_FOR_EACH(analysis, &request->analyses) {
		for (const struct model_part *const *part = (*analysis)->parts; part && *part;
		     part++)
			model_use(run->model, *part);
		if ((*analysis)->prepare)
			TRY((*analysis)->prepare(run->model, request, &run->outcome->warnings));
	}
	if (run->looks_back)
		TRY(read_history(run));
	selection_init(&run->scope.selection, &request->filters, run->survey ?: run->model);
	if (!run->reading.every_event && !run->looks_back)
		selection_focus(&run->scope.selection, &request->filters, &run->source->info);
	run->outcome->is_focused = run->scope.selection.hidden_roles & 1 << ROLE_BYSTANDER;
	run->outcome->selects_no_task =
		!warn_of_idle_filters(&request->filters, run->scope.names->all.items,
				      run->scope.names->all.count, &run->outcome->warnings);
	return NULL;
}

static struct error *analyse_between_edges(struct run *run)
{
	const edge_list *edges = &run->request->edges;

	for (size_t i = 1; i < edges->count; i++) {
		bool is_last = i + 1 == edges->count;

		open_scope(run, edges->items[i - 1], edges->items[i]);
		TRY(feed_until(run, run->model, is_last ? run->end_ns : edges->items[i]));
		TRY(close_scope(run,
				is_last && trace_ends_by(run, edges->items[i])
					? pass_facts(run->pass)->end_ns
					: edges->items[i],
				is_last));
	}
	return NULL;
}

static void announce_window(struct run *run, const struct period_window *window)
{
	run->outcome->window = window;
	run->sink->open_scope(run->sink->context, window->begin.time_ns, window->end.time_ns);
}

/* The rest of the trace is read too, as events that were lost there may have been periods. */
static struct error *send_last_window(struct run *run, struct report *report)
{
	TRY(feed_until(run, run->model, run->end_ns));
	run->outcome->end_ns = MAX(MIN(run->end_ns, pass_facts(run->pass)->end_ns), run->begin_ns);
	return send_report(run, report);
}

/* Reports come one after another, so the logs of windows that overlap wait for their ends. */
static struct error *take_step(struct run *run, const struct window_step *step)
{
	const struct period_window *window = &run->windows.all.items[step->window];
	struct open_scope **open = VEC_REACH(&run->open, step->window);
	CLEANUP(report_deinit)
	struct report report = { .is_last = step == &VEC_LAST(&run->windows.steps) };

	TRY(feed_until_place(run, step->place));
	if (step->opens != window->overlaps)
		announce_window(run, window);
	if (step->opens) {
		*open = open_scope_new(&run->scope, window->begin.time_ns,
				       period_window_tasks(window, &run->scope), window->overlaps);
		return NULL;
	}
	(*open)->scope.period_task = window->end_task;
	open_scope_release_logs(*open, &run->scope.log);
	TRY(make_report(run, open, window->end.time_ns, &report));
	return report.is_last ? send_last_window(run, &report) : send_report(run, &report);
}

static struct error *analyse_periods(struct run *run)
{
	VEC_FOR_EACH(step, &run->windows.steps)
		TRY(take_step(run, step));
	if (run->windows.steps.count)
		return NULL;
	run->outcome->cpu_count = MAX(run->outcome->cpu_count, run->source->info.cpu_count);
	return send_last_window(run, &(struct report){ .is_last = true, .has_no_window = true });
}

static struct error *analyse(struct run *run)
{
	uint64_t interval_ns = run->request->interval_ns ?: UINT64_MAX;

	TRY(start_pass(run, &run->model));
	TRY(prepare_analyses(run));
	run->outcome->begin_ns = run->begin_ns;
	if (run->request->periods.makes_windows)
		return analyse_periods(run);
	if (run->begin_ns > run->outcome->trace_begin_ns)
		TRY(feed_until(run, run->model, run->begin_ns));
	if (run->request->edges.count)
		return analyse_between_edges(run);
	for (uint64_t begin_ns = run->begin_ns;;) {
		uint64_t end_ns = MIN(add_saturating(begin_ns, interval_ns), run->end_ns);

		open_scope(run, begin_ns, end_ns);
		TRY(feed_until(run, run->model, end_ns));

		bool is_last = end_ns == run->end_ns || trace_ends_by(run, end_ns);
		if (trace_ends_by(run, end_ns))
			end_ns = pass_facts(run->pass)->end_ns;
		TRY(close_scope(run, end_ns, is_last));
		if (is_last)
			return NULL;
		begin_ns = end_ns;
	}
}

/* Without this, a CPU's task would be unknown until its first switch. */
static bool needs_first_tasks(const struct trace_info *info, const struct request *request)
{
	if (info->declared && !(info->declared & EVENT_BIT(EV_SWITCH)))
		return false;
	return !info->events_name_task || request->end.kind || request_has_windows(request) ||
	       request->edges.count;
}

/* Listing fields costs several times as much as all else. */
static struct error *skip_early_fields(struct run *run)
{
	uint64_t first_ns;

	TRY(edges_find_first(run->source, &first_ns));
	return moment_resolve(&run->request->begin, &run->source->info, first_ns,
			      &run->reading.fields_from_ns);
}

struct error *analyses_run(struct source *source, const struct request *request,
			   const struct run_sink *sink, struct outcome *outcome)
{
	CLEANUP(run_deinit) struct run run = { source, request, sink, outcome, .progress_span = 1 };

	outcome->info = &source->info;
	warning_list_append(&outcome->warnings, &source->info.warnings);
	if (source->boot)
		return boot_analyse_archive(source, request, sink, outcome);
	VEC_FOR_EACH(analysis, &request->analyses) {
		run.reading.kinds |= analysis_kinds(*analysis) & ~request->ignored_kinds;
		run.looks_back |= (*analysis)->looks_back;
		if ((*analysis)->adjust_reading)
			(*analysis)->adjust_reading(request, &run.reading);
	}
	if (request->periods.makes_windows)
		period_request_pick(&request->periods, run.looks_back, &run.reading);
	if (run.reading.fields && request->begin.kind)
		TRY(skip_early_fields(&run));
	if (needs_first_tasks(&source->info, request))
		TRY(probe_first_tasks(source->reader, source->info.cpu_count, &run.first));
	if (!run.looks_back && (filters_select_tasks(&request->filters) ||
				request_has_windows(request) || request->edges.count > 2))
		TRY(survey(&run));
	return analyse(&run);
}

static void run_deinit(struct run *run)
{
	VEC_FOR_EACH(open, &run->open)
		open_scope_free(*open);
	VEC_FREE(&run->open);
	period_windows_deinit(&run->windows);
	selection_deinit(&run->scope.selection);
	pass_free(run->pass);
	model_free(run->model);
	model_free(run->survey);
	VEC_FREE(&run->first);
	VEC_FREE(&run->losses.by_cpu);
}
