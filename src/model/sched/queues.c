#include "model/sched/queues.h"

#include "model/core/cpus.h"

struct queues {
	struct model *model;
	struct track_store *store;
	VEC(struct track) runs; /* by CPU: `task` ran */
};

static void on_run(void *state, const void *notice)
{
	struct queues *queues = state;
	const struct run_notice *run = notice;

	track_add(queues->store, VEC_REACH(&queues->runs, run->cpu),
		  (struct span){ run->begin_ns, run->end_ns, run->task });
}

void queues_visit_holders(struct queues *queues, uint32_t cpu, uint64_t begin_ns, uint64_t end_ns,
			  holder_visitor *visit, void *context)
{
	struct span run;

	while (begin_ns < end_ns && cpu < queues->runs.count &&
	       track_find(queues->store, &queues->runs.items[cpu], begin_ns, &run)) {
		if (run.begin_ns > begin_ns)
			run = (struct span){ begin_ns, run.begin_ns, TASK_UNKNOWN };
		visit(context, run.task, begin_ns, MIN(run.end_ns, end_ns));
		begin_ns = run.end_ns;
	}
	if (begin_ns < end_ns)
		visit(context,
		      cpu == NO_CPU ? TASK_UNKNOWN : cpus_open_run(queues->model, cpu, end_ns).task,
		      begin_ns, end_ns);
}

void queues_finish(struct queues *queues, uint32_t cpu_count, uint64_t end_ns)
{
	for (uint32_t cpu = 0; cpu < cpu_count; cpu++) {
		struct run_notice run = cpus_open_run(queues->model, cpu, end_ns);

		on_run(queues, &run);
	}
}

const struct track *queues_runs(const struct queues *queues, uint32_t cpu)
{
	return &queues->runs.items[cpu];
}

static void init(void *state)
{
	struct queues *queues = state;

	queues->store = model_use(queues->model, &track_store_part);
}

static void drop_runs(void *state)
{
	struct queues *queues = state;

	VEC_FOR_EACH(track, &queues->runs)
		track_deinit(track);
	VEC_FREE(&queues->runs);
}

const struct model_part queues_part = {
	.uses = PARTS(&track_store_part),
	.state_size = sizeof(struct queues),
	.init = init,
	.on[NOTICE_RUN] = on_run,
	.forget_past = drop_runs,
	.deinit = drop_runs,
};
