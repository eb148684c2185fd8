/* How often each task took on each priority, as its context switches show it. */
#include "analysis/sched/cpu.h"
#include "base/sparse.h"
#include "model/core/cpus.h"

/* clang-format off */
const struct table_spec cpu_priorities_table = {
	"cpu_priorities", "How often each task took on a priority", ROWS_OF(cpu_priority_row),
	.order = COLUMNS(times),
};
/* clang-format on */

struct adoption {
	struct key key; /* the task and the priority */
	uint64_t times;
};

struct held_priority {
	int32_t prio;
	bool is_known;
};

struct priorities_state {
	struct scope *scope;
	SPARSE(struct held_priority) held; /* by task */
	KEYED(struct adoption) adoptions;
};

static void observe(struct priorities_state *state, task_id task, uint32_t cpu, int32_t prio)
{
	struct held_priority *held = SPARSE_AT(&state->held, task);

	if ((held->is_known && held->prio == prio) || !task_is_thread(task) ||
	    prio == NO_PRIORITY || !scope_selects(state->scope, task, cpu))
		return;
	*held = (struct held_priority){ prio, true };
	KEYED_AT(&state->adoptions, task, (uint64_t)prio)->times++;
}

static void on_switch(void *opaque, const void *notice)
{
	const struct switch_notice *change = notice;
	const struct event *event = change->event;

	observe(opaque, change->prev, event->cpu, event->sched_switch.prev_prio);
	observe(opaque, change->next, event->cpu, event->sched_switch.next_prio);
}

static void report(void *opaque)
{
	struct priorities_state *state = opaque;
	struct scope *scope = state->scope;
	struct table *table = scope_table(scope, &cpu_priorities_table);

	for (uint32_t cpu = 0; cpu < scope->cpu_count; cpu++) {
		struct run_notice run = cpus_open_run(scope->model, cpu, scope->end_ns);

		observe(state, run.task, cpu, run.prio);
	}
	VEC_FOR_EACH(adoption, &state->adoptions)
		TABLE_ADD(table, cpu_priority_row, TASK_CELLS(scope, (task_id)adoption->key.major),
			  .prio = cell_signed((int64_t)adoption->key.minor),
			  .times = cell_unsigned(adoption->times));
}

static void deinit(void *opaque)
{
	struct priorities_state *state = opaque;

	SPARSE_FREE(&state->held);
	KEYED_FREE(&state->adoptions);
}

const struct analysis priorities_analysis = {
	.topic = &cpu_topic,
	.events = "sched_switch events",
	.needs = KINDS(EV_SWITCH),
	.tables = TABLES({ &cpu_priorities_table, VIEW_BY_NAME }),
	.state_size = sizeof(struct priorities_state),
	.on[NOTICE_SWITCH] = on_switch,
	.report = report,
	.deinit = deinit,
};
