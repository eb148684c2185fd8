#include "analysis/engine/runner.h"

#include "analysis/engine/mismatch.h"
#include "model/core/feed.h"

#define EVENTS_PER_PROGRESS 16384

struct error *run_show_progress(const struct run *run)
{
	double done = (double)pass_facts(run->pass)->bytes_read /
		      (double)MAX(run->source->info.size_bytes, 1);

	if (!run->sink->progress)
		return NULL;
	return run->sink->progress(run->sink->progress_context,
				   run->progress_from + run->progress_span * MIN(done, 1));
}

static struct error *feed(struct run *run, struct model *model, uint64_t edge_ns, bool is_strict)
{
	struct event_run *events = &run->events;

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
			TRY(run_show_progress(run));
			run->pass_ended = run->sink->has_enough && *run->sink->has_enough;
			fed = 0;
		}
	}
	return run_show_progress(run);
}

struct error *run_feed_before(struct run *run, struct model *model, uint64_t edge_ns)
{
	return feed(run, model, edge_ns, true);
}

struct error *run_feed_until(struct run *run, struct model *model, uint64_t edge_ns)
{
	return feed(run, model, edge_ns, false);
}

/* The last events may be of kinds that nobody asked for, so the trace can outlast the pass. */
bool run_ends_by(const struct run *run, uint64_t edge_ns)
{
	return run->pass_ended && pass_facts(run->pass)->end_ns <= edge_ns;
}

void run_open_scope(struct run *run, uint64_t begin_ns, uint64_t end_ns)
{
	sink_open_scope(run->sink, begin_ns, end_ns);
	*VEC_REACH(&run->open, 0) = open_scope_new(&run->scope, begin_ns, NULL, false);
}

struct error *run_make_report(struct run *run, struct open_scope **open, uint64_t end_ns,
			      struct report *report)
{
	const struct pass_facts *facts = pass_facts(run->pass);
	struct outcome *outcome = run->outcome;
	struct scope *scope = &(*open)->scope;

	kinds_add(&outcome->recorded, run->source->info.coverage.declared);
	kinds_add(&outcome->recorded, facts->seen);
	outcome->cpu_count =
		MAX(outcome->cpu_count, MAX(facts->cpu_count, outcome->info->machine.cpu_count));
	report->begin_ns = scope->begin_ns;
	report->end_ns = outcome->end_ns = scope->end_ns = MAX(end_ns, scope->begin_ns);
	scope->recorded = outcome->recorded;
	scope->cpu_count = MIN(outcome->cpu_count, MOST_CPUS);
	scope->is_last = report->is_last;
	if (end_ns < scope->begin_ns && end_ns >= facts->begin_ns &&
	    scope->begin_ns <= facts->end_ns)
		warn_about(&outcome->warnings, "empty_window",
			   "the window lies outside the trace as far as all CPUs cover it");
	TRY(open_scope_report(*open, run->request->by, report));
	open_scope_free(TAKE(*open));
	return NULL;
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

struct error *run_send_report(struct run *run, struct report *report)
{
	if (report->is_last) {
		const struct pass_facts *facts = pass_facts(run->pass);
		bool is_cut_short = run->sink->has_enough && *run->sink->has_enough;

		if (!is_cut_short)
			warn_of_stray_window(&run->request->window, &run->source->info,
					     facts->begin_ns, facts->end_ns,
					     &run->outcome->warnings);
		warn_of_absent_cpus(run);
		outcome_complete(run->outcome, run->model, facts, &run->losses);
	}
	return sink_report(run->sink, report);
}

struct error *run_close_scope(struct run *run, uint64_t end_ns, bool is_last)
{
	CLEANUP(report_deinit) struct report report = { .is_last = is_last };

	TRY(run_make_report(run, &run->open.items[0], end_ns, &report));
	return run_send_report(run, &report);
}
