/* System calls: how many, how long, and how they failed. */
#include "analysis/calls/syscalls.h"
#include "analysis/calls/errors.h"
#include "analysis/engine/latency.h"

/* clang-format off */
#define SYSCALL_COLUMN { "syscall", "SYSCALL", UNIT_TEXT, RULE_KEY, LEVEL_TEXT, .width = 16 }
#define ERRNO_COLUMN { "errno", "ERRNO", UNIT_TEXT, RULE_KEY, LEVEL_TEXT }
#define CALL_COLUMNS \
	{ "calls", "CALLS", UNIT_COUNT, RULE_SUM, LEVEL_TEXT }, \
	{ "errors", "ERRORS", UNIT_COUNT, RULE_SUM, LEVEL_TEXT }, \
	{ "untimed_calls", "UNTIMED", UNIT_COUNT, RULE_SUM, LEVEL_TEXT, .shown_unless_zero = true }, \
	HISTOGRAM_COLUMN("durations"), \
	{ "total_ns", "TOTAL", UNIT_NS, RULE_SUM_OF, LEVEL_TEXT, "durations", .has_bar = true }, \
	LATENCY_COLUMNS("", "durations", LEVEL_WIDE)

static const struct table_spec calls_table = {
	"syscalls", "System calls by task (times include sleep)", .order = "total_ns,calls",
	COLUMNS(TASK_COLUMNS, SYSCALL_COLUMN, CALL_COLUMNS),
};

static const struct table_spec names_table = {
	"syscall_names", "System calls of all tasks", .order = "calls,syscall",
	COLUMNS(SYSCALL_COLUMN, CALL_COLUMNS),
};

static const struct table_spec threads_table = {
	"syscall_threads", "All system calls of each task", .order = "calls",
	COLUMNS(TASK_COLUMNS, CALL_COLUMNS),
};

static const struct table_spec totals_table = {
	"syscall_totals", "All system calls", .shape = SHAPE_TOTALS, COLUMNS(CALL_COLUMNS),
};

static const struct table_spec errors_table = {
	"syscall_errors", "Errors", .order = "count",
	COLUMNS(TASK_COLUMNS, SYSCALL_COLUMN, ERRNO_COLUMN,
		{ "count", "COUNT", UNIT_COUNT, RULE_SUM, LEVEL_TEXT, .has_bar = true }),
};

static const struct latency_spec latencies = {
	.classes = { "succeeded", "failed" },
	LATENCY_TABLES("syscall", "Time in a system call", "system calls",
		LOG_TASK_COLUMNS,
		{ "cpu", "CPU", UNIT_ID, RULE_KEY, LEVEL_WIDE },
		SYSCALL_COLUMN,
		{ "result", "RESULT", UNIT_ID, RULE_KEY, LEVEL_TEXT, .width = 15 },
		ERRNO_COLUMN),
};
/* clang-format on */

struct call_totals {
	uint64_t calls, errors;
	struct histogram durations[2]; /* by whether it failed */
};

struct task_call {
	struct key key;
	task_id task;
	const char *name;
	struct call_totals totals;
};

struct task_error {
	struct key key; /* the task_call's place, and the errno */
	uint64_t count;
};

struct syscalls_state {
	struct scope *scope;
	struct latency_views views;
	KEYED(struct task_call) calls;
	KEYED(struct task_error) errors;
	bool lacks_results, has_numbers;
};

static void begin(void *opaque)
{
	struct syscalls_state *state = opaque;

	latency_open(&state->views, state->scope, &latencies);
}

static void on_call(void *opaque, const void *notice)
{
	struct syscalls_state *state = opaque;
	struct model *model = state->scope->model;
	const struct call_notice *call = notice;
	uint64_t ns = model->now_ns - call->begin_ns;
	uint32_t error = call_errno(call);

	if (!scope_selects(state->scope, call->task, call->cpu) ||
	    (call->is_timed ? !latency_selects(&state->views, ns)
			    : latency_is_bounded(&state->views)))
		return;

	struct task_call *row = KEYED_AT(&state->calls, (uint64_t)call->task << 32 | call->call,
					 (uintptr_t)call->name);
	if (UNLIKELY(!row->totals.calls++)) {
		row->task = call->task;
		row->name = calls_name(model, call->call, call->name);
		state->has_numbers |= !!(call->call & CALL_BY_NUMBER);
	}
	state->lacks_results |= call->exit->result == NO_RESULT;
	if (error) {
		row->totals.errors++;
		KEYED_AT(&state->errors, (uint64_t)(row - state->calls.items), error)->count++;
	}
	if (!call->is_timed)
		return;
	histogram_add(&row->totals.durations[error != 0], ns);
	LATENCY_ROW(&state->views, error != 0, call->begin_ns, ns,
		    LOG_TASK_CELLS(model, call->task), cell_cpu(call->cpu), cell_text(row->name),
		    cell_call_result(call), cell_errno(model, error));
}

#define CALL_CELLS(state, totals, all)                               \
	cell_unsigned((totals)->calls),                              \
		cell_if(!(state)->lacks_results || (totals)->errors, \
			cell_unsigned((totals)->errors)),            \
		cell_unsigned((totals)->calls - (all)->count), cell_histogram(all)

static void report_calls(struct syscalls_state *state)
{
	struct scope *scope = state->scope;
	struct table_merger names = { table_new(&names_table) };
	struct table_merger threads = { table_new(&threads_table) };
	struct table *calls = scope_table(scope, &calls_table);
	bool wants_threads = scope_wants(scope, &threads_table);
	struct call_totals sum = { 0 };

	VEC_FOR_EACH(row, &state->calls) {
		CLEANUP(histogram_deinit) struct histogram all = { 0 };

		for (unsigned failed = 0; failed < 2; failed++) {
			histogram_merge(&all, &row->totals.durations[failed]);
			latency_include(&state->views, failed, &row->totals.durations[failed]);
			histogram_deinit(&row->totals.durations[failed]);
		}
		TABLE_ADD(calls, TASK_CELLS(scope, row->task), cell_text(row->name),
			  CALL_CELLS(state, &row->totals, &all));
		MERGER_ADD(&names, cell_text(row->name), CALL_CELLS(state, &row->totals, &all));
		if (wants_threads)
			MERGER_ADD(&threads, TASK_CELLS(scope, row->task),
				   CALL_CELLS(state, &row->totals, &all));
		sum.calls += row->totals.calls;
		sum.errors += row->totals.errors;
	}
	VEC_PUSH(&scope->tables, table_merger_finish(&names));
	VEC_PUSH(&scope->tables, table_merger_finish(&threads));

	CLEANUP(histogram_deinit) struct histogram all = { 0 };
	histogram_merge(&all, &state->views.classes[0]);
	histogram_merge(&all, &state->views.classes[1]);
	TABLE_ADD(scope_table(scope, &totals_table), CALL_CELLS(state, &sum, &all));
}

static void report(void *opaque)
{
	struct syscalls_state *state = opaque;
	struct scope *scope = state->scope;
	struct table *errors = scope_table(scope, &errors_table);

	VEC_FOR_EACH(error, &state->errors) {
		const struct task_call *row = &state->calls.items[error->key.major];

		TABLE_ADD(errors, TASK_CELLS(scope, row->task), cell_text(row->name),
			  cell_errno(scope->model, (uint32_t)error->key.minor),
			  cell_unsigned(error->count));
	}
	report_calls(state);
	latency_report(&state->views);
	if (state->has_numbers && !scope->model->info->machine.arch)
		warn_about(scope->warnings, "unknown_architecture",
			   "the trace does not name its architecture, so system calls have numbers "
			   "for names; give it with --arch");
	if (calls_misnamed_some(model_use(scope->model, &calls_part)))
		warn_about(scope->warnings, "late_32_bit_programs",
			   "this trace does not mark 32-bit programs, and one showed itself only "
			   "after "
			   "its first calls had got 64-bit names; 'kblame record' marks them");
}

static void deinit(void *opaque)
{
	struct syscalls_state *state = opaque;

	VEC_FOR_EACH(row, &state->calls) {
		histogram_deinit(&row->totals.durations[0]);
		histogram_deinit(&row->totals.durations[1]);
	}
	KEYED_FREE(&state->calls);
	KEYED_FREE(&state->errors);
	latency_deinit(&state->views);
}

const struct topic syscalls_topic = {
	"syscalls",
	.summary = "System calls: counts, times and errors",
	.examples = "kblame syscalls --by comm --sort errors perf.data\n"
		    "kblame syscalls --pid 1234 --log --min 10ms perf.data",
	.listed_after = "irq",
	.culprit_option = "locks",
	.culprit_help = "contended futexes, with their waiters and wakers",
	.recording = RECORD_WITH_TASKS_ONLY,
};

const struct analysis syscalls_analysis = {
	.topic = &syscalls_topic,
	.events = "system-call events",
	.needs = KINDS(EV_SYSCALL_EXIT),
	.parts = PARTS(&calls_part),
	.tables = TABLES({ &calls_table, VIEW_MAIN, true }, { &names_table, VIEW_MAIN, true },
			 { &errors_table, VIEW_MAIN }, LATENCY_OFFERS(latencies, false),
			 { &threads_table, VIEW_DETAIL }, { &totals_table, VIEW_DETAIL, true }),
	.panels = PANELS({ "System calls", &totals_table, "{calls} calls[, {errors} failed]",
			   &calls_table, "{syscall} in {comm}[ {tid}]", "calls" }),
	.state_size = sizeof(struct syscalls_state),
	.open = begin,
	.on[NOTICE_CALL] = on_call,
	.report = report,
	.deinit = deinit,
};
