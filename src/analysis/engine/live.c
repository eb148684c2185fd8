#include "analysis/engine/live.h"

#include "analysis/engine/runner.h"
#include "model/sched/census.h"

/* Renewing a run for fewer tasks than these would cost more than it saves. */
#define LEAST_WEAR 8192
/* Names, stacks and gaps pile up too, if slowly. */
#define LONGEST_LIFE_NS (3600 * NS_PER_SECOND)

struct live_run {
	struct run *run;
	struct model *census_model;
	struct installment start; /* which has only the notes */
	uint64_t end_ns;
	uint64_t first_report_ns;
	size_t first_weight;
};

void live_run_free(struct live_run *live)
{
	if (live)
		run_free(live->run);
	free(live);
}

DEFINE_FREEP(struct live_run *, live_run_free)

/* As in a recording, filters and groups go by what holds at the window's end. */
static struct error *survey(struct run *run)
{
	run->team = run->survey_team;
	TRY(run_begin_pass(run));
	TRY(run_feed_before(run, UINT64_MAX));
	run->team = run->main_team;
	return NULL;
}

struct error *live_run_start(struct source *source, const struct request *request,
			     uint64_t begin_ns, struct outcome *outcome, struct live_run **ret)
{
	static const struct run_sink no_sink;
	CLEANUP(live_run_freep) struct live_run *live = NEW(struct live_run);
	struct run *run = live->run = run_new(source, request, &no_sink, outcome);

	live->start = (struct installment){ begin_ns, begin_ns };
	source->reader->go_on(source->reader, &live->start);
	TRY(run_plan_reading(run));
	kinds_add(&run->reading.kinds, model_kinds(PARTS(&census_part)));
	if (filters_select_tasks(&request->filters) || run_needs_moves(run)) {
		run_add_team(run, &run->survey_team);
		run->survey = team_model(run->team, NULL);
		run->survey->remembers_broken_runs = true;
		run->moves = run_needs_moves(run) ? model_add(run->survey, &moves_part) : NULL;
		TRY(survey(run));
	}
	run_add_team(run, &run->main_team);
	TRY(run_begin_pass(run));
	TRY(run_prepare_analyses(run));
	live->census_model = team_model(run->team, PARTS(&census_part));
	TRY(run_feed_before(run, UINT64_MAX));
	live->end_ns = begin_ns;
	*ret = TAKE(live);
	return NULL;
}

static size_t weigh(const struct live_run *live)
{
	const struct tasks *tasks = &live->census_model->tasks;

	return tasks->all.count + tasks->cgroups.all.count;
}

struct error *live_run_feed(struct live_run *live, const struct installment *next,
			    struct report *ret)
{
	struct run *run = live->run;

	run->source->reader->go_on(run->source->reader, next);
	if (run->survey) {
		TRY(survey(run));
		run_select_tasks(run);
	}
	TRY(run_begin_pass(run));
	run->scope.facts = pass_facts(run->pass);
	run->losses.events = 0;
	run->losses.has_gap = false;
	if (ret)
		run_open_scope(run, next->begin_ns, next->end_ns);
	TRY(run_feed_before(run, UINT64_MAX));
	run->outcome->events = pass_facts(run->pass)->events_read;
	run->outcome->lost_events = run->losses.events;
	if (run->losses.has_gap)
		warn_of_damage(
			&run->outcome->warnings, "lost_events",
			"events were lost, so counts are too low, and no duration spans a gap");
	if (ret)
		TRY(run_make_report(run, &run->open.items[0], next->end_ns, TASK_UNKNOWN, ret));
	team_forget_past(run->team);
	pass_free(TAKE(run->pass));
	live->end_ns = next->end_ns;
	if (ret && !live->first_report_ns) {
		live->first_report_ns = next->end_ns;
		live->first_weight = weigh(live);
	}
	return NULL;
}

void live_run_take_census(struct live_run *live, struct buffer *notes)
{
	census_take(live->census_model, live->end_ns, notes);
}

bool live_run_is_worn(const struct live_run *live)
{
	return live->first_report_ns && (weigh(live) > 2 * live->first_weight + LEAST_WEAR ||
					 live->end_ns - live->first_report_ns > LONGEST_LIFE_NS);
}
