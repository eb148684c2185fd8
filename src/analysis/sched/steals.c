#include "analysis/sched/steals.h"

/* The recorder looks at stolen time several times a second. */
#define KEPT_RUNS_NS (2 * NS_PER_SECOND)

static void keep_run(struct steals *steals, const struct model *model, const struct run_notice *run,
		     bool counts)
{
	robbed_runs *runs = VEC_REACH(&steals->by_cpu, run->cpu);
	size_t half = runs->count / 2;

	if (half && runs->items[half].end_ns + KEPT_RUNS_NS < run->end_ns) {
		runs->count -= half;
		memmove(runs->items, runs->items + half, runs->count * sizeof(*runs->items));
	}
	VEC_PUSH(runs, (struct robbed_run){ run->begin_ns, run->end_ns, run->task,
					    model_task(model, run->task)->cgroup, counts });
}

void steals_see_run(struct steals *steals, const struct scope *scope, const struct run_notice *run,
		    run_selector *counts, void *context)
{
	if (scope->model->info->coverage.declared.has[EV_STEAL] && task_is_thread(run->task))
		keep_run(steals, scope->model, run, counts(context, run->task, run->cpu));
}

static uint64_t overlap_ns(const struct robbed_run *run, uint64_t begin_ns)
{
	return run->end_ns - MIN(MAX(run->begin_ns, begin_ns), run->end_ns);
}

void steals_share(struct steals *steals, const struct scope *scope,
		  const struct steal_notice *steal, run_selector *counts, steal_counter *count,
		  void *context)
{
	const struct model *model = scope->model;
	struct run_notice open = cpus_open_run(model, steal->cpu, model->now_ns);
	uint64_t begin_ns = MAX(steal->begin_ns, scope->begin_ns), busy_ns = 0;

	if (task_is_thread(open.task))
		keep_run(steals, model, &open, counts(context, open.task, steal->cpu));

	robbed_runs *runs = VEC_REACH(&steals->by_cpu, steal->cpu);
	VEC_FOR_EACH(run, runs)
		busy_ns += overlap_ns(run, begin_ns);

	double share = MIN((double)steal->stolen_ns / (double)MAX(busy_ns, 1), 1.0);
	VEC_FOR_EACH(run, runs)
		if (run->counts)
			count(context, run, (uint64_t)((double)overlap_ns(run, begin_ns) * share));
	runs->count = 0;
}

void steals_deinit(struct steals *steals)
{
	VEC_FOR_EACH(runs, &steals->by_cpu)
		VEC_FREE(runs);
	VEC_FREE(&steals->by_cpu);
}
