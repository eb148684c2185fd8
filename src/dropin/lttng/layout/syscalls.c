/* lttng-syscallstats */
#include <inttypes.h>
#include <math.h>

#include "analysis/calls/syscalls.h"
#include "base/text.h"
#include "dropin/lttng/layout/rows.h"

#define ROW_LAYOUT "{<38} {>14} {>14} {>14} {>12} {>10}  {<14}\n"
#define RULE_WIDTH 113
#define FEWEST_CALLS_FOR_STDEV 3

/* clang-format off */
#define TOTAL_COLUMNS { "Process", "process" }, { "Total system call count", "number", "calls" }

static const struct lami_class calls_class = { "per-tid", "System call statistics", LAMI_COLUMNS(
	{ "System call", "syscall" },
	{ "Call count", "number", "calls" },
	{ "Minimum call duration", "duration" },
	{ "Average call duration", "duration" },
	{ "Maximum call duration", "duration" },
	{ "Call duration standard deviation", "duration" },
	{ "Return values count", "string" }) };

static const struct lami_class total_class = { "total", "Per-TID system call statistics", LAMI_COLUMNS(
	TOTAL_COLUMNS) };

static const struct lami_class summary_class = { "summary", "System call statistics - summary", LAMI_COLUMNS(
	{ "Time range", "time-range" },
	TOTAL_COLUMNS) };
/* clang-format on */

struct syscalls_window {
	struct lttng_output *output;
	struct table *calls, *errors; /* sorted by task */
	struct buffer results;
};

static void add_tables(const struct lttng_options *options, struct plan *plan)
{
	plan_add_table(plan, &syscall_threads_table);
	plan_add_table(plan, &syscalls_table);
	plan_add_table(plan, &syscall_errors_table);
}

/* "{'success': 5, 'EAGAIN': 2}" */
static const char *count_results(struct syscalls_window *window, const struct syscall_row *call)
{
	uint64_t others = call->calls.integer - call->errors.integer;
	struct buffer *text = &window->results;

	text->size = 0;
	buffer_add_char(text, '{');
	if (others)
		buffer_format(text, "'%s': %" PRIu64,
			      is_known(call->errors) ? "success" : "unknown", others);
	FOR_EACH_ROW_OF_TASK(syscall_error_row, error, window->errors, call->task.integer)
		if (text_equal(error->syscall.text, call->syscall.text))
			buffer_format(text, "%s'%s': %" PRIu64, text->size > 1 ? ", " : "",
				      error->_errno.text, error->count.integer);
	buffer_add_char(text, '}');
	return buffer_text(text);
}

/* "1.25", "1.0" */
static struct word trimmed_word(double ns)
{
	struct word word = microseconds_word(ns);

	for (size_t end = strlen(word.text);
	     word.text[end - 1] == '0' && word.text[end - 2] != '.';)
		word.text[--end] = '\0';
	return word;
}

static void put_call(struct syscalls_window *window, const struct syscall_row *call)
{
	struct lttng_output *output = window->output;
	struct statistics times = statistics_of(call->durations.histogram);

	if (times.count < FEWEST_CALLS_FOR_STDEV)
		times.stdev = NAN;
	if (output->options->is_mi) {
		lami_begin_row(&output->rows);
		lami_text(&output->rows, "syscall", lttng_syscall_name(output, call->syscall.text));
		lami_statistics(&output->rows, times);
		lami_text(&output->rows, "string", count_results(window, call));
		return;
	}
	add_layout(&output->text.pending, ROW_LAYOUT,
		   format_word(" - %s", lttng_syscall_name(output, call->syscall.text)).text,
		   count_word(times.count).text, trimmed_word((double)times.min).text,
		   trimmed_word(times.mean).text, trimmed_word((double)times.max).text,
		   trimmed_word(times.stdev).text, count_results(window, call));
}

static void put_thread(struct syscalls_window *window, const struct syscall_thread_row *thread)
{
	struct lttng_output *output = window->output;
	struct buffer *into = &output->text.pending;
	CLEANUP(freep)
	char *name = memory_format("%s (%s, TID: %s)", thread->comm.text ?: "",
				   is_known(thread->pid) ? cell_word(thread->pid).text : "?",
				   cell_word(thread->tid).text);

	if (!output->options->is_mi)
		add_layout(into, ROW_LAYOUT, name, "Count", "Min", "Average", "Max", "Stdev",
			   "Return values");
	FOR_EACH_ROW_OF_TASK(syscall_row, call, window->calls, thread->task.integer)
		put_call(window, call);
	if (output->options->is_mi) {
		lttng_send(output, &calls_class, name, &output->rows);
		return;
	}
	add_layout(into, ROW_LAYOUT, "Total:", cell_word(thread->calls).text, "", "", "", "", "");
	buffer_repeat(into, "-", RULE_WIDTH);
	buffer_add_char(into, '\n');
	stream_flush_if_full(&output->text);
}

static void add_total(struct lami_rows *rows, const struct syscall_thread_row *thread)
{
	lami_process(rows, thread->comm.text, id_of(thread->pid), id_of(thread->tid));
	lami_count(rows, thread->calls);
}

static void report(void *state, struct report *report)
{
	struct syscalls_window *window = state;
	struct lttng_output *output = window->output;
	struct table *threads = report_find(report, &syscall_threads_table);
	uint64_t calls = 0;

	window->calls = report_find(report, &syscalls_table);
	window->errors = report_find(report, &syscall_errors_table);
	table_sort(threads, COLUMN(calls));
	table_sort(window->calls, COLUMNS(task, calls));
	table_sort(window->errors, COLUMN(task));
	if (!output->options->is_mi)
		buffer_add_text(&output->text.pending, "Per-TID syscalls statistics (usec)\n");
	TABLE_FOR_EACH(syscall_thread_row, thread, threads) {
		put_thread(window, thread);
		calls += thread->calls.integer;
	}
	if (!output->options->is_mi) {
		add_layout(&output->text.pending, "\nTotal syscalls: {}\n",
			   threads->is_unrecorded ? "N/A" : count_word(calls).text);
		return;
	}
	TABLE_FOR_EACH(syscall_thread_row, thread, threads) {
		lami_begin_row(&output->rows);
		add_total(&output->rows, thread);
		add_total(lttng_summary_row(output), thread);
	}
	lttng_send(output, &total_class, NULL, &output->rows);
}

static void deinit(void *state)
{
	buffer_deinit(&((struct syscalls_window *)state)->results);
}

const struct lttng_family lttng_syscalls = {
	.metadata = { "System call statistics",
		      "The count, duration and results of each thread's system calls",
		      LTTNG_TAGS "syscall stats",
		      LAMI_CLASSES(&calls_class, &total_class, &summary_class) },
	.summary = &summary_class,
	.summarised = LAMI_CLASSES(&calls_class, &total_class),
	.add_tables = add_tables,
	.state_size = sizeof(struct syscalls_window),
	.report = report,
	.deinit = deinit,
};
