/* System calls: how many, how long, and how they failed. */
#include "analysis/calls/syscalls.h"

#include <inttypes.h>

#include "analysis/io/files.h"
#include "base/text.h"

/* clang-format off */
const struct table_spec syscalls_table = {
	"syscalls", "System calls by task (times include sleep)", ROWS_OF(syscall_row),
	.order = COLUMNS(total_ns, calls), .diff.suffered = COLUMNS(calls, errors),
};

const struct table_spec syscall_names_table = {
	"syscall_names", "System calls of all tasks", ROWS_OF(syscall_name_row),
	.order = COLUMNS(calls, syscall),
};

const struct table_spec syscall_threads_table = {
	"syscall_threads", "All system calls of each task", ROWS_OF(syscall_thread_row),
	.order = COLUMNS(calls),
};

const struct table_spec syscall_totals_table = {
	"syscall_totals", "All system calls", ROWS_OF(syscall_totals_row), .shape = SHAPE_TOTALS,
	.diff.suffered = COLUMNS(calls, errors),
};

const struct table_spec syscall_errors_table = {
	"syscall_errors", "Errors", ROWS_OF(syscall_error_row), .order = COLUMNS(count),
};

const struct latency_spec syscall_latencies = {
	.classes = { "succeeded", "failed" },
	LATENCY_TABLES("syscall", "Time in a system call", "system calls", syscall_log_row),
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

	latency_open(&state->views, state->scope, &syscall_latencies);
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
	LATENCY_ROW(&state->views, syscall_log_row, error != 0, call->begin_ns, ns,
		    LOG_TASK_CELLS(model, call->task), .cpu = cell_cpu(call->cpu),
		    .syscall = cell_text(row->name), .result = cell_call_result(call),
		    ._errno = cell_errno(model, error));
}

/* clang-format off */
#define CALL_CELLS(state, totals, all) \
	.calls = cell_unsigned((totals)->calls), \
	.errors = cell_if(!(state)->lacks_results || (totals)->errors, \
			  cell_unsigned((totals)->errors)), \
	.untimed_calls = cell_unsigned((totals)->calls - (all)->count), \
	.durations = cell_histogram(all)
/* clang-format on */

static void report_calls(struct syscalls_state *state)
{
	struct scope *scope = state->scope;
	struct table_merger names = { table_new(&syscall_names_table) };
	struct table_merger threads = { table_new(&syscall_threads_table) };
	struct table *calls = scope_table(scope, &syscalls_table);
	bool wants_threads = scope_wants(scope, &syscall_threads_table);
	struct call_totals sum = { 0 };

	VEC_FOR_EACH(row, &state->calls) {
		CLEANUP(histogram_deinit) struct histogram all = { 0 };

		for (unsigned failed = 0; failed < 2; failed++) {
			histogram_merge(&all, &row->totals.durations[failed]);
			latency_include(&state->views, failed, &row->totals.durations[failed]);
			histogram_deinit(&row->totals.durations[failed]);
		}
		TABLE_ADD(calls, syscall_row, TASK_CELLS(scope, row->task),
			  .syscall = cell_text(row->name), CALL_CELLS(state, &row->totals, &all));
		MERGER_ADD(&names, syscall_name_row, .syscall = cell_text(row->name),
			   CALL_CELLS(state, &row->totals, &all));
		if (wants_threads)
			MERGER_ADD(&threads, syscall_thread_row, TASK_CELLS(scope, row->task),
				   CALL_CELLS(state, &row->totals, &all));
		sum.calls += row->totals.calls;
		sum.errors += row->totals.errors;
	}
	VEC_PUSH(&scope->tables, table_merger_finish(&names));
	VEC_PUSH(&scope->tables, table_merger_finish(&threads));

	CLEANUP(histogram_deinit) struct histogram all = { 0 };
	histogram_merge(&all, &state->views.classes[0]);
	histogram_merge(&all, &state->views.classes[1]);
	TABLE_ADD(scope_table(scope, &syscall_totals_table), syscall_totals_row,
		  CALL_CELLS(state, &sum, &all));
}

static void report(void *opaque)
{
	struct syscalls_state *state = opaque;
	struct scope *scope = state->scope;
	struct table *errors = scope_table(scope, &syscall_errors_table);

	VEC_FOR_EACH(error, &state->errors) {
		const struct task_call *row = &state->calls.items[error->key.major];

		TABLE_ADD(errors, syscall_error_row, TASK_CELLS(scope, row->task),
			  .syscall = cell_text(row->name),
			  ._errno = cell_errno(scope->model, (uint32_t)error->key.minor),
			  .count = cell_unsigned(error->count));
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

#define SLOW_CALL_NS (100 * NS_PER_MS)
/* Calls that nobody makes in order to wait. */
#define PROMPT_CALLS                                                                           \
	"fsync fdatasync sync syncfs sync_file_range msync stat lstat fstat newfstatat statx " \
	"unlink unlinkat rename renameat renameat2 mkdir mkdirat rmdir getdents64 ftruncate "  \
	"fallocate mmap munmap mprotect madvise brk mlock clone fork execve close"

/* The task's worst call of all may be a harmless wait, so the list is cut to this one's length. */
static void propose_slow_call(struct finding_search *search, const struct task_row *who,
			      uint64_t ns, const char *what, const char *name)
{
	struct finding *finding = finding_propose(search, (double)ns, SLOW_CALL_NS);

	if (!finding)
		return;
	finding_name_task(finding, who, "why --worst syscall");
	buffer_format(&finding->command, " --max %" PRIu64 "ns", ns);
	finding_say(finding, " spent ", add_duration, ns);
	buffer_format(&finding->message, " in one %s%s", what, name ?: "?");
}

static void find_slow_call(struct finding_search *search, const struct table *table)
{
	TABLE_FOR_EACH(syscall_row, row, table)
		if (row->max_ns.integer >= SLOW_CALL_NS &&
		    text_in_words(cell_to_text(row->syscall) ?: "?", PROMPT_CALLS))
			propose_slow_call(search, TASK_OF(row), row->max_ns.integer, "",
					  row->syscall.text);
}

static void find_slow_file(struct finding_search *search, const struct table *table)
{
	TABLE_FOR_EACH(io_file_row, row, table)
		if (row->type.type == CELL_TEXT &&
		    text_equal(row->type.text, file_type_name(FILE_REGULAR)))
			propose_slow_call(search, TASK_OF(row), row->max_ns.integer, "call on ",
					  cell_to_text(row->path));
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
	.tables = TABLES(
		{ &syscalls_table, VIEW_MAIN, true }, { &syscall_names_table, VIEW_MAIN, true },
		{ &syscall_errors_table, VIEW_MAIN }, LATENCY_OFFERS(syscall_latencies, false),
		{ &syscall_threads_table, VIEW_DETAIL },
		{ &syscall_totals_table, VIEW_DETAIL, true }),
	.panels = PANELS({ "System calls", &syscall_totals_table,
			   PHRASE("{} calls[, {} failed]", calls, errors), &syscalls_table,
			   PHRASE("{} in {}[ {}]", syscall, comm, tid), COLUMN(calls) }),
	.findings = FINDINGS({ "slow_call", &syscalls_table, COLUMN(max_ns), find_slow_call },
			     { "slow_call", &io_files_table, .look = find_slow_file }),
	.state_size = sizeof(struct syscalls_state),
	.open = begin,
	.on[NOTICE_CALL] = on_call,
	.report = report,
	.deinit = deinit,
};
