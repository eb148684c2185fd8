/* lttng-syscallstats */
#include <inttypes.h>
#include <math.h>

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

/* A table in which the rows of a task are together. */
struct by_task {
	const struct table *table;
	struct map first_rows;
};

struct syscalls_window {
	struct lttng_output *output;
	struct by_task calls, errors;
	struct buffer results;
};

static void add_tables(const struct lttng_options *options, struct plan *plan)
{
	plan_add_table(plan, "syscall_threads");
	plan_add_table(plan, "syscalls");
	plan_add_table(plan, "syscall_errors");
}

static void index_by_task(struct by_task *index, struct table *table, const char *order)
{
	table_sort(table, order);
	index->table = table;
	for (size_t row = table->row_count; row--;)
		map_set(&index->first_rows, table_row(table, row)[TASK_AT].integer, 0,
			(uint32_t)row);
}

#define FOR_EACH_ROW_OF(row, index, task)                               \
	for (size_t row = map_get(&(index)->first_rows, task, 0);       \
	     (row) < (index)->table->row_count &&                       \
	     table_row((index)->table, row)[TASK_AT].integer == (task); \
	     (row)++)

/* "{'success': 5, 'EAGAIN': 2}" */
static const char *count_results(struct syscalls_window *window, struct record call)
{
	uint64_t task = record_count(call, "task");
	uint64_t others = record_count(call, "calls") - record_count(call, "errors");
	struct buffer *text = &window->results;

	text->size = 0;
	buffer_add_char(text, '{');
	if (others)
		buffer_format(text, "'%s': %" PRIu64,
			      record_knows(call, "errors") ? "success" : "unknown", others);
	FOR_EACH_ROW_OF(row, &window->errors, task)
	{
		struct record error = record_at(window->errors.table, row);

		if (text_equal(record_text(error, "syscall"), record_text(call, "syscall")))
			buffer_format(text, "%s'%s': %" PRIu64, text->size > 1 ? ", " : "",
				      record_text(error, "errno"), record_count(error, "count"));
	}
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

static void put_call(struct syscalls_window *window, struct record call)
{
	struct lttng_output *output = window->output;
	struct statistics times = record_statistics(call, "durations");

	if (times.count < FEWEST_CALLS_FOR_STDEV)
		times.stdev = NAN;
	if (output->options->is_mi) {
		lami_begin_row(&output->rows);
		lami_text(&output->rows, "syscall", record_syscall(output, call));
		lami_statistics(&output->rows, times);
		lami_text(&output->rows, "string", count_results(window, call));
		return;
	}
	add_layout(&output->text.pending, ROW_LAYOUT,
		   format_word(" - %s", record_syscall(output, call)).text,
		   count_word(times.count).text, trimmed_word((double)times.min).text,
		   trimmed_word(times.mean).text, trimmed_word((double)times.max).text,
		   trimmed_word(times.stdev).text, count_results(window, call));
}

static void put_thread(struct syscalls_window *window, struct record thread)
{
	struct lttng_output *output = window->output;
	struct buffer *into = &output->text.pending;
	uint64_t task = record_count(thread, "task");
	CLEANUP(freep)
	char *name =
		memory_format("%s (%s, TID: %s)", record_text(thread, "comm") ?: "",
			      record_knows(thread, "pid") ? record_word(thread, "pid").text : "?",
			      record_word(thread, "tid").text);

	if (!output->options->is_mi)
		add_layout(into, ROW_LAYOUT, name, "Count", "Min", "Average", "Max", "Stdev",
			   "Return values");
	FOR_EACH_ROW_OF(row, &window->calls, task)
	put_call(window, record_at(window->calls.table, row));
	if (output->options->is_mi) {
		lttng_send(output, &calls_class, name, &output->rows);
		return;
	}
	add_layout(into, ROW_LAYOUT, "Total:", record_word(thread, "calls").text, "", "", "", "",
		   "");
	buffer_repeat(into, "-", RULE_WIDTH);
	buffer_add_char(into, '\n');
	stream_flush_if_full(&output->text);
}

static void add_total(struct lami_rows *rows, struct record thread)
{
	lami_process(rows, record_text(thread, "comm"), record_id(thread, "pid"),
		     record_id(thread, "tid"));
	lami_record_number(rows, thread, "calls");
}

static void report(void *state, struct report *report)
{
	struct syscalls_window *window = state;
	struct lttng_output *output = window->output;
	struct table *threads = report_table(report, "syscall_threads");
	uint64_t calls = 0;

	table_sort(threads, "calls");
	index_by_task(&window->calls, report_table(report, "syscalls"), "+task,calls");
	index_by_task(&window->errors, report_table(report, "syscall_errors"), "+task");
	if (!output->options->is_mi)
		buffer_add_text(&output->text.pending, "Per-TID syscalls statistics (usec)\n");
	for (size_t row = 0; row < threads->row_count; row++) {
		put_thread(window, record_at(threads, row));
		calls += record_count(record_at(threads, row), "calls");
	}
	if (!output->options->is_mi) {
		add_layout(&output->text.pending, "\nTotal syscalls: {}\n",
			   threads->is_unrecorded ? "N/A" : count_word(calls).text);
		return;
	}
	for (size_t row = 0; row < threads->row_count; row++) {
		lami_begin_row(&output->rows);
		add_total(&output->rows, record_at(threads, row));
		add_total(lttng_summary_row(output), record_at(threads, row));
	}
	lttng_send(output, &total_class, NULL, &output->rows);
}

static void deinit(void *state)
{
	struct syscalls_window *window = state;

	map_deinit(&window->calls.first_rows);
	map_deinit(&window->errors.first_rows);
	buffer_deinit(&window->results);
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
