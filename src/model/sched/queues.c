#include "model/sched/queues.h"

#include "model/core/cpus.h"
#include "model/history/track.h"

/* A task that starves for long can be moved any number of times. */
#define MOST_MOVES 1024

struct move {
	uint64_t time_ns;
	uint32_t from_cpu;
};

struct waiter {
	VEC(struct move) moves; /* since it was last queued */
	uint32_t cpu;		/* whose queue it is on, plus one; 0 if where it last ran */
	bool is_being_placed;	/* between sched_waking and sched_wakeup */
};

struct queues {
	struct model *model;
	struct track_store *store;
	VEC(struct track) runs; /* by CPU: `task` ran */
	VEC(struct waiter) waiters;
};

static void on_run(void *state, const void *notice)
{
	struct queues *queues = state;
	const struct run_notice *run = notice;

	track_add(queues->store, VEC_REACH(&queues->runs, run->cpu),
		  (struct span){ run->begin_ns, run->end_ns, run->task });
}

/* Choosing a CPU for a woken task is a migration too, but it never waited on the old one. */
static void on_wake(void *state, const void *notice)
{
	struct queues *queues = state;
	const struct life_notice *wake = notice;

	VEC_REACH(&queues->waiters, wake->task)->is_being_placed = wake->event->kind == EV_WAKING;
}

static void on_migrate(void *state, const void *notice)
{
	struct queues *queues = state;
	const struct life_notice *move = notice;
	const struct subject_fields *fields = &move->event->subject;
	struct waiter *waiter = VEC_REACH(&queues->waiters, move->task);

	if (!waiter->is_being_placed && waiter->moves.count < MOST_MOVES)
		VEC_PUSH(&waiter->moves, (struct move){ queues->model->now_ns,
							MIN((uint32_t)fields->from_cpu, NO_CPU) });
	waiter->is_being_placed = false;
	waiter->cpu = MIN((uint32_t)fields->to_cpu, NO_CPU) + 1;
}

static void on_wait(void *state, const void *notice)
{
	struct queues *queues = state;
	const struct wait_notice *wait = notice;

	VEC_REACH(&queues->waiters, wait->task)->cpu = wait->cpu + 1;
}

static void on_switch(void *state, const void *notice)
{
	struct queues *queues = state;
	struct waiter *waiter =
		VEC_REACH(&queues->waiters, ((const struct switch_notice *)notice)->next);

	VEC_FREE(&waiter->moves);
	*waiter = (struct waiter){ 0 };
}

void queues_divide(const struct queues *queues, const struct state_notice *wait,
		   queue_visitor *visit, void *context)
{
	struct waiter waiter = { 0 };
	uint64_t begin_ns = wait->begin_ns;

	if (wait->task < queues->waiters.count)
		waiter = queues->waiters.items[wait->task];
	VEC_FOR_EACH(move, &waiter.moves) {
		uint64_t end_ns = MIN(move->time_ns, wait->end_ns);

		if (end_ns > begin_ns)
			visit(context, move->from_cpu, begin_ns, end_ns);
		begin_ns = MAX(begin_ns, end_ns);
	}
	if (begin_ns < wait->end_ns)
		visit(context, waiter.cpu ? waiter.cpu - 1 : wait->cpu, begin_ns, wait->end_ns);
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

static void init(void *state)
{
	struct queues *queues = state;

	queues->store = model_use(queues->model, &track_store_part);
}

static void deinit(void *state)
{
	struct queues *queues = state;

	VEC_FOR_EACH(track, &queues->runs)
		track_deinit(track);
	VEC_FOR_EACH(waiter, &queues->waiters)
		VEC_FREE(&waiter->moves);
	VEC_FREE(&queues->runs);
	VEC_FREE(&queues->waiters);
}

const struct model_part queues_part = {
	.reads = KINDS(EV_MIGRATE),
	.uses = PARTS(&states_part, &track_store_part),
	.state_size = sizeof(struct queues),
	.init = init,
	.on[NOTICE_RUN] = on_run,
	.on[NOTICE_WAKE] = on_wake,
	.on[NOTICE_MIGRATE] = on_migrate,
	.on[NOTICE_WAIT] = on_wait,
	.on[NOTICE_SWITCH] = on_switch,
	.deinit = deinit,
};
