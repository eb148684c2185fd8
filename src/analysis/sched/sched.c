/* Waits for a CPU, and how each task's time divides among its states. */
#include "analysis/sched/sched.h"
#include "analysis/engine/latency.h"
#include "base/sparse.h"
#include "model/sched/interrupts.h"
#include "model/sched/states.h"

enum wait_class {
	WAIT_WAKEUP,
	WAIT_PREEMPTED,
	WAIT_CLASS_COUNT
};

/* clang-format off */
#define WAIT_COLUMNS \
	HISTOGRAM_COLUMN("wakeup_waits"), \
	HISTOGRAM_COLUMN("preempted_waits"), \
	{ "wakeups", "WAKEUPS", UNIT_COUNT, RULE_COUNT_OF, LEVEL_TEXT, "wakeup_waits" }, \
	{ "wakeup_wait_ns", "WAITED", UNIT_NS, RULE_SUM_OF, LEVEL_TEXT, "wakeup_waits" }, \
	LATENCY_COLUMNS("wakeup_wait_", "wakeup_waits", LEVEL_WIDE), \
	{ "preemptions", "PREEMPTIONS", UNIT_COUNT, RULE_COUNT_OF, LEVEL_WIDE, "preempted_waits" }, \
	{ "preempted_ns", "PREEMPTED", UNIT_NS, RULE_SUM_OF, LEVEL_TEXT, "preempted_waits" }, \
	{ "preempted_p99_ns", "PRE.P99", UNIT_NS, RULE_P99_OF, LEVEL_WIDE, "preempted_waits" }, \
	{ "preempted_max_ns", "PRE.MAX", UNIT_NS, RULE_MAX_OF, LEVEL_TEXT, "preempted_waits" }
#define PLACE_COLUMNS \
	WAIT_COLUMNS, { "wait_ns", "BOTH", UNIT_NS, RULE_SUM, LEVEL_TEXT, .has_bar = true }

static const struct table_spec threads_table = {
	"sched_threads", "Waits for a CPU by task: after a wake-up, and after preemption",
	.order = "wait_ns",
	COLUMNS(TASK_COLUMNS, WAIT_COLUMNS,
		{ "timed_ns", NULL, UNIT_NS, RULE_SUM, LEVEL_HIDDEN },
		{ "wait_ns", "ALL", UNIT_NS, RULE_SUM, LEVEL_TEXT, .has_bar = true },
		{ "cut_wait_ns", "OF IT CUT", UNIT_NS, RULE_DIFFERENCE, LEVEL_TEXT, "wait_ns", "timed_ns",
		  .shown_unless_zero = true }),
};

static const struct table_spec priorities_table = {
	"sched_priorities", "Waits by priority (120 is nice 0; below 100 is real-time)",
	.order = "prio", COLUMNS({ "prio", "PRIO", UNIT_ID, RULE_KEY, LEVEL_TEXT }, PLACE_COLUMNS),
};

static const struct table_spec cpus_table = {
	"sched_cpus", "Waits by the CPU that ended them", .order = "cpu",
	COLUMNS({ "cpu", "CPU", UNIT_ID, RULE_KEY, LEVEL_TEXT }, PLACE_COLUMNS),
};

static const struct table_spec states_table = {
	"sched_states", "Each task's time by state", .order = "running_ns",
	COLUMNS(TASK_COLUMNS,
		{ "running_ns", "RUNNING", UNIT_NS, RULE_SUM, LEVEL_TEXT },
		{ "runnable_ns", "WAITING", UNIT_NS, RULE_SUM, LEVEL_TEXT },
		{ "sleeping_ns", "SLEEPING", UNIT_NS, RULE_SUM, LEVEL_TEXT },
		{ "uninterruptible_ns", "UNINTERRUPTIBLE", UNIT_NS, RULE_SUM, LEVEL_TEXT },
		{ "unknown_ns", "UNKNOWN", UNIT_NS, RULE_SUM, LEVEL_TEXT, .shown_unless_zero = true },
		{ "life_ns", "LIFE", UNIT_NS, RULE_SUM, LEVEL_TEXT }),
};

static const struct latency_spec waits = {
	.classes = { "wakeup", "preempted" },
	LATENCY_TABLES("sched", "Waits for a CPU", "waits for a CPU",
		LOG_TASK_COLUMNS,
		{ "prio", "PRIO", UNIT_ID, RULE_KEY, LEVEL_TEXT },
		{ "cpu", "CPU", UNIT_ID, RULE_KEY, LEVEL_TEXT },
		{ "waker_tid", "BY TID", UNIT_ID, RULE_KEY, LEVEL_TEXT },
		{ "waker", "WOKEN OR PREEMPTED BY", UNIT_TEXT, RULE_KEY, LEVEL_TEXT },
		{ "waker_pid", NULL, UNIT_ID, RULE_KEY, LEVEL_HIDDEN }),
};
/* clang-format on */

struct waits {
	struct key key;
	struct histogram by_class[WAIT_CLASS_COUNT];
};

struct thread_times {
	uint64_t ns[STATE_COUNT];
};

typedef KEYED(struct waits) wait_groups;

struct sched_state {
	struct scope *scope;
	struct latency_views views;
	SPARSE(struct waits) by_thread;
	wait_groups by_place; /* priority and CPU */
	SPARSE(struct thread_times) times;
	bool wants_places;
	struct buffer waker;
};

static void begin(void *opaque)
{
	struct sched_state *state = opaque;

	latency_open(&state->views, state->scope, &waits);
	state->wants_places = scope_wants(state->scope, &priorities_table) ||
			      scope_wants(state->scope, &cpus_table);
}

static const char *name_waker(struct sched_state *state, struct waker waker)
{
	const char *comm = model_task(state->scope->model, waker.task)->comm;

	if (!waker.interrupt)
		return waker.task == TASK_UNKNOWN ? NULL : comm;
	state->waker.size = 0;
	buffer_format(&state->waker, "%s %s", comm, waker.interrupt);
	return buffer_text(&state->waker);
}

static void on_wait(void *opaque, const void *notice)
{
	struct sched_state *state = opaque;
	const struct model *model = state->scope->model;
	const struct wait_notice *wait = notice;
	enum wait_class kind = wait->was_preempted ? WAIT_PREEMPTED : WAIT_WAKEUP;
	uint64_t ns = model->now_ns - wait->begin_ns;

	if (!scope_selects(state->scope, wait->task, wait->cpu) ||
	    !latency_selects(&state->views, ns))
		return;
	histogram_add(&SPARSE_AT(&state->by_thread, wait->task)->by_class[kind], ns);
	if (state->wants_places)
		histogram_add(&KEYED_AT(&state->by_place, (uint64_t)wait->prio, wait->cpu)
				       ->by_class[kind],
			      ns);
	LATENCY_ROW(&state->views, kind, wait->begin_ns, ns, LOG_TASK_CELLS(model, wait->task),
		    cell_signed(wait->prio), cell_cpu(wait->cpu),
		    cell_id(model_task(model, wait->waker.task)->tid),
		    cell_text(name_waker(state, wait->waker)),
		    cell_id(model_task(model, wait->waker.task)->pid));
}

static void on_state(void *opaque, const void *notice)
{
	struct sched_state *state = opaque;
	const struct state_notice *span = notice;

	if (scope_selects(state->scope, span->task, span->cpu))
		SPARSE_AT(&state->times, span->task)->ns[span->state] +=
			scope_clip(state->scope, span->begin_ns, span->end_ns);
}

static bool has_wakeups(const struct scope *scope)
{
	return scope_recorded(scope, EV_WAKING) || scope_recorded(scope, EV_WAKEUP);
}

static uint64_t timed_ns(const struct waits *group)
{
	return group->by_class[WAIT_WAKEUP].sum + group->by_class[WAIT_PREEMPTED].sum;
}

#define WAIT_CELLS(scope, group)                                                      \
	cell_if(has_wakeups(scope), cell_histogram(&(group)->by_class[WAIT_WAKEUP])), \
		cell_histogram(&(group)->by_class[WAIT_PREEMPTED]), cell_unsigned(timed_ns(group))

/* A wait that a loss or the window's edge cuts is no latency, but its time counts all the same. */
static void report_threads(struct sched_state *state)
{
	struct scope *scope = state->scope;
	struct table *table = scope_table(scope, &threads_table);

	SPARSE_FOR_EACH(task, &state->times)
		if (SPARSE_AT(&state->times, task)->ns[STATE_RUNNABLE])
			(void)SPARSE_AT(&state->by_thread, task);
	SPARSE_FOR_EACH(task, &state->by_thread) {
		const struct waits *group = SPARSE_AT(&state->by_thread, task);
		uint64_t wait_ns = latency_is_bounded(&state->views)
					   ? timed_ns(group)
					   : SPARSE_AT(&state->times, task)->ns[STATE_RUNNABLE];

		if (!wait_ns && !group->by_class[WAIT_WAKEUP].count &&
		    !group->by_class[WAIT_PREEMPTED].count)
			continue;
		TABLE_ADD(table, TASK_CELLS(scope, task), WAIT_CELLS(scope, group),
			  cell_unsigned(wait_ns));
		for (unsigned kind = 0; kind < WAIT_CLASS_COUNT; kind++)
			latency_include(&state->views, kind, &group->by_class[kind]);
	}
}

static void report_places(struct sched_state *state, const struct table_spec *spec)
{
	struct scope *scope = state->scope;
	struct table *table = scope_table(scope, spec);

	VEC_FOR_EACH(group, &state->by_place)
		TABLE_ADD(table,
			  spec == &cpus_table ? cell_cpu((uint32_t)group->key.minor)
					      : cell_signed((int64_t)group->key.major),
			  WAIT_CELLS(scope, group));
	table_merge_equal_rows(&VEC_LAST(&scope->tables));
}

static void report_states(struct sched_state *state)
{
	struct scope *scope = state->scope;
	struct table *table = scope_table(scope, &states_table);

	if (!scope_wants(scope, &states_table))
		return;
	SPARSE_FOR_EACH(task, &state->times) {
		const uint64_t *ns = SPARSE_AT(&state->times, task)->ns;
		uint64_t life_ns = 0;

		for (int i = 0; i < STATE_COUNT; i++)
			life_ns += ns[i];
		if (life_ns)
			TABLE_ADD(table, TASK_CELLS(scope, task), cell_unsigned(ns[STATE_RUNNING]),
				  cell_unsigned(ns[STATE_RUNNABLE]),
				  cell_unsigned(ns[STATE_SLEEPING]),
				  cell_unsigned(ns[STATE_BLOCKED]),
				  cell_unsigned(ns[STATE_UNKNOWN]), cell_unsigned(life_ns));
	}
}

static void report(void *opaque)
{
	struct sched_state *state = opaque;
	struct scope *scope = state->scope;

	states_show_open(model_use(scope->model, &states_part), scope->end_ns, on_state, state);
	report_threads(state);
	report_places(state, &priorities_table);
	report_places(state, &cpus_table);
	report_states(state);
	state->views.is_unrecorded[WAIT_WAKEUP] = !has_wakeups(scope);
	latency_report(&state->views);
	if (!has_wakeups(scope))
		scope_warn_not_recorded(scope, "sched", "sched_waking or sched_wakeup events",
					"wake-up waits are unknown and count as sleep");
	else if (!scope_recorded(scope, EV_WAKING) &&
		 (scope_wants(scope, &waits.top) || scope_wants(scope, &waits.log)))
		scope_warn_not_recorded(scope, "sched", "sched_waking events",
					"a waker on another CPU can be misnamed");
}

/* Only these tables name wakers. */
static void adjust_reading(const struct scope *scope, struct read_request *reading)
{
	if (scope_wants(scope, &waits.top) || scope_wants(scope, &waits.log))
		kinds_add(&reading->kinds, INTERRUPT_KINDS);
}

static void deinit(void *opaque)
{
	struct sched_state *state = opaque;

	for (int kind = 0; kind < WAIT_CLASS_COUNT; kind++) {
		SPARSE_FOR_EACH(task, &state->by_thread)
			histogram_deinit(&SPARSE_AT(&state->by_thread, task)->by_class[kind]);
		VEC_FOR_EACH(group, &state->by_place)
			histogram_deinit(&group->by_class[kind]);
	}
	SPARSE_FREE(&state->by_thread);
	KEYED_FREE(&state->by_place);
	SPARSE_FREE(&state->times);
	buffer_deinit(&state->waker);
	latency_deinit(&state->views);
}

const struct topic sched_topic = {
	"sched",
	.summary = "Who waited for a CPU, and each task's time by state",
	.examples = "kblame sched --top perf.data\n"
		    "kblame sched --comm 'audio*' --log --min 2ms perf.data",
	.listed_after = "cpu",
	.culprit_option = "blame",
	.culprit_help = "who held the CPU while each task waited",
	.recording = RECORD_WITH_TASKS_ONLY,
};

const struct analysis sched_analysis = {
	.topic = &sched_topic,
	.events = "sched_switch events",
	.needs = KINDS(EV_SWITCH),
	.may_read = INTERRUPT_KINDS,
	.parts = PARTS(&states_part),
	.tables = TABLES({ &threads_table, VIEW_MAIN, true }, LATENCY_OFFERS(waits, true),
			 { &states_table, VIEW_MAIN }, { &priorities_table, VIEW_MAIN },
			 { &cpus_table, VIEW_MAIN }),
	.panels = PANELS({ "Waiting for a CPU", &waits.statistics,
			   "[{count} wake-ups][: p99 {p99_ns}, max {max_ns}]", &threads_table,
			   "{comm}[ {tid}]", "wait_ns" }),
	.adjust_reading = adjust_reading,
	.state_size = sizeof(struct sched_state),
	.open = begin,
	.on[NOTICE_WAIT] = on_wait,
	.on[NOTICE_STATE] = on_state,
	.report = report,
	.deinit = deinit,
};
