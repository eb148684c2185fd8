/* lttng-iolog, lttng-iolatencytop, lttng-iolatencystats and lttng-iolatencyfreq */
#include "dropin/lttng/layout/io.h"

#include <inttypes.h>

#include "base/text.h"
#include "dropin/lttng/layout/charts.h"
#include "dropin/lttng/layout/rows.h"

#define STATISTICS_LAYOUT "{<14} {>14} {>14} {>14} {>14} {>14}\n"
#define RULE_WIDTH 89

/* clang-format off */
#define CALL_COLUMNS LAMI_COLUMNS( \
	{ "Call time range", "time-range" }, \
	{ "System call out of range?", "bool" }, \
	{ "Call duration", "duration" }, \
	{ "System call", "syscall" }, \
	{ "Read/write size", "size" }, \
	{ "Process", "process" }, \
	{ "File path", "path" }, \
	{ "File descriptor", "fd" })

static const struct lami_class top_class = { "top-syscall", "Top system call latencies", CALL_COLUMNS };
static const struct lami_class log_class = { "log", "I/O operations log", CALL_COLUMNS };

static const struct lami_class calls_class = { "syscall-latency-stats", "System call latency statistics", LAMI_COLUMNS(
	{ "System call category", "string" },
	{ "Call count", "number", "calls" },
	{ "Minimum call latency", "duration" },
	{ "Average call latency", "duration" },
	{ "Maximum call latency", "duration" },
	{ "System call latency standard deviation", "duration" }) };

static const struct lami_class disks_class = { "disk-latency-stats", "Partition latency statistics", LAMI_COLUMNS(
	{ "Partition", "disk" },
	{ "Access count", "number", "accesses" },
	{ "Minimum access latency", "duration" },
	{ "Average access latency", "duration" },
	{ "Maximum access latency", "duration" },
	{ "System access latency standard deviation", "duration" }) };

static const struct lami_class freq_class = { "freq", "I/O request latency distribution", LAMI_COLUMNS(
	{ "Latency (lower bound)", "duration" },
	{ "Latency (upper bound)", "duration" },
	{ "Request count", "number", "requests" }) };
/* clang-format on */

/* A copy, such as sendfile, both reads and writes. */
static const struct category {
	const char *name, *heading, *kinds;
} categories[] = {
	{ "open", "Open", "open" },
	{ "read", "Read", "read copy" },
	{ "write", "Write", "write copy" },
	{ "sync", "Sync", "sync" },
};

#define CATEGORY_COUNT ARRAY_SIZE(categories)

struct io_window {
	struct lttng_output *output;
	struct table *log; /* kept whole, as it is printed by the time of entry */
	struct longest top[CATEGORY_COUNT];
	series_set calls, disks;
	struct intern_pool disk_names;
	struct buffer scratch;
};

static void add_tables(const struct lttng_options *options, struct plan *plan)
{
	if (options->modes & (MODE_LOG | MODE_TOP | MODE_FREQ))
		plan_add_table(plan, "io_log");
	if (options->modes & MODE_USAGE)
		io_usage_plan(plan);
	if (options->modes & MODE_STATS) {
		plan_add_table(plan, "io_latency");
		plan_add_table(plan, "disks");
	}
	if (options->modes & MODE_FREQ)
		plan_add_table(plan, "disk_log");
}

static void add_request(struct io_window *window, struct record request)
{
	const char *device = record_text(request, "device");

	if (text_equal(record_text(request, "kind"), "queue"))
		return;

	struct series *series =
		KEYED_AT(&window->disks, intern_text(&window->disk_names, device), 0);
	if (!series->label)
		series->label = memory_format("disk: %s", io_disk_word(device).text);
	series_add(series, record_count(request, "duration_ns"));
}

static void log_row(void *state, const struct table_spec *log, const struct cell *cells)
{
	struct io_window *window = state;
	const struct lttng_options *options = window->output->options;
	struct record call = record_of_log(log, cells);
	const char *kind = record_text(call, "kind");

	if (text_equal(log->name, "disk_log")) {
		add_request(window, call);
		return;
	}
	if (text_equal(kind, "metadata"))
		return;
	if (options->modes & MODE_LOG) {
		window->log = window->log ?: table_new(log);
		table_add_row(window->log, cells, log->column_count);
	}
	for (size_t i = 0; i < CATEGORY_COUNT; i++) {
		if (!text_in_words(kind, categories[i].kinds))
			continue;
		if (options->modes & MODE_TOP)
			longest_offer(&window->top[i], log, cells, options->limit);
		if (!(options->modes & MODE_FREQ))
			continue;

		struct series *series = KEYED_AT(&window->calls, i, 0);
		series->label = series->label ?: memory_copy_text(categories[i].name);
		series_add(series, record_count(call, "duration_ns"));
	}
}

static void send_call(struct lttng_output *output, struct record call, bool is_early)
{
	uint64_t begin_ns = calendar_ns(&output->calendar, record_count(call, "begin_ns"));
	uint64_t ns = record_count(call, "duration_ns");
	struct lami_rows *rows = &output->rows;

	lami_begin_row(rows);
	lami_time_range(rows, begin_ns, begin_ns + ns);
	lami_bool(rows, is_early);
	lami_integer(rows, "duration", ns);
	lami_text(rows, "syscall", record_syscall(output, call));
	if (record_knows(call, "bytes"))
		lami_integer(rows, "size", record_count(call, "bytes"));
	else
		lami_not_applicable(rows);
	lami_process(rows, record_text(call, "comm"), record_id(call, "pid"),
		     record_id(call, "tid"));
	if (record_knows(call, "path") || record_knows(call, "fd"))
		lami_text(rows, "path", io_file_name(record_text(call, "path")));
	else
		lami_not_applicable(rows);
	if (record_knows(call, "fd"))
		lami_fd(rows, record_id(call, "fd"));
	else
		lami_not_applicable(rows);
}

static void print_call(struct io_window *window, struct record call, bool is_early)
{
	struct lttng_output *output = window->output;
	uint64_t begin_ns = record_count(call, "begin_ns"), ns = record_count(call, "duration_ns");
	struct word size =
		record_knows(call, "bytes") ? size_word(record_count(call, "bytes")) : id_word(-1);
	const char *mark = is_early ? "*" : " ", *name = io_file_name(record_text(call, "path"));
	struct buffer *file = &window->scratch;

	file->size = 0;
	if (record_knows(call, "fd"))
		buffer_format(file, "%s (fd=%" PRId64 ")", name, record_id(call, "fd"));
	else
		buffer_add_text(file, record_knows(call, "path") ? name : "N/A");
	add_layout(&output->text.pending, "[{}, {}]{} {<16} {>15}{} {>11}  {<24} {<8} {<14}\n",
		   time_word(&output->calendar, begin_ns).text,
		   time_word(&output->calendar, begin_ns + ns).text, mark,
		   record_syscall(output, call), microseconds_word((double)ns).text, mark,
		   record_text(call, "errno") ?: size.text, record_text(call, "comm"),
		   record_word(call, record_knows(call, "pid") ? "pid" : "tid").text,
		   buffer_text(file));
	stream_flush_if_full(&output->text);
}

static void put_calls(struct io_window *window, const struct table *calls,
		      const struct lami_class *class, const char *subtitle)
{
	struct lttng_output *output = window->output;
	bool has_early = false;

	if (!calls)
		return;
	if (!output->options->is_mi)
		add_layout(&output->text.pending,
			   "\n{}{}{} (usec)\n{<20} {<20} {<16} {<23} {<5} {<24} {<8} {<14}\n",
			   class->title, subtitle ? " " : "", subtitle, "Begin", "End", "Name",
			   "Duration (usec)", "Size", "Proc", "PID", "Filename");
	for (size_t row = 0; row < calls->row_count; row++) {
		struct record call = record_at(calls, row);
		bool is_early = record_count(call, "begin_ns") < output->asked_begin_ns;

		has_early |= is_early;
		if (output->options->is_mi)
			send_call(output, call, is_early);
		else
			print_call(window, call, is_early);
	}
	if (has_early && !output->options->is_mi)
		buffer_add_text(
			&output->text.pending,
			"*: Syscalls started and/or completed outside of the range specified\n");
	lttng_send(output, class, subtitle, &output->rows);
}

static void put_log(struct io_window *window)
{
	if (window->log)
		table_sort(window->log, "+begin_ns");
	put_calls(window, window->log, &log_class, NULL);
}

static void put_top(struct io_window *window)
{
	for (size_t i = 0; i < CATEGORY_COUNT; i++) {
		longest_finish(&window->top[i], window->output->options->limit);
		put_calls(window, window->top[i].table, &top_class, categories[i].name);
	}
}

static void put_heading(struct lttng_output *output, const char *subject, const char *first)
{
	struct buffer *into = &output->text.pending;

	if (output->options->is_mi)
		return;
	add_layout(into, "\n{} latency statistics (usec):\n" STATISTICS_LAYOUT, subject, first,
		   "Count", "Min", "Average", "Max", "Stdev");
	buffer_repeat(into, "-", RULE_WIDTH);
	buffer_add_char(into, '\n');
}

static void put_row(struct lttng_output *output, const char *kind, const char *name,
		    struct statistics times)
{
	if (!output->options->is_mi) {
		add_layout(&output->text.pending, STATISTICS_LAYOUT, name, STATISTICS_WORDS(times));
		return;
	}
	lami_begin_row(&output->rows);
	lami_text(&output->rows, kind, name);
	lami_statistics(&output->rows, times);
}

static void put_call_statistics(struct lttng_output *output, const struct table *kinds)
{
	if (kinds->is_unrecorded)
		return;
	put_heading(output, "Syscalls", "Type");
	for (size_t i = 0; i < CATEGORY_COUNT; i++) {
		CLEANUP(histogram_deinit) struct histogram all = { 0 };

		for (size_t row = 0; row < kinds->row_count; row++) {
			struct record kind = record_at(kinds, row);

			if (record_knows(kind, "durations") &&
			    text_in_words(record_text(kind, "kind"), categories[i].kinds))
				histogram_merge(&all, record_cell(kind, "durations").histogram);
		}
		put_row(output, "string", categories[i].heading, statistics_of(&all));
	}
	lttng_send(output, &calls_class, NULL, &output->rows);
}

static void put_disk_statistics(struct lttng_output *output, const struct table *disks)
{
	size_t shown = 0;

	for (size_t row = 0; row < disks->row_count; row++) {
		struct record disk = record_at(disks, row);
		struct statistics times = record_statistics(disk, "service_times");

		if (!times.count)
			continue;
		if (!shown++)
			put_heading(output, "Disk", "Name");
		put_row(output, "disk", io_disk_word(record_text(disk, "device")).text, times);
	}
	lttng_send(output, &disks_class, NULL, &output->rows);
}

/* As in the original, --min and --max do not bound bins that are not uniform. */
static void put_histograms(struct io_window *window)
{
	struct lttng_output *output = window->output;
	struct lttng_options options = *output->options;
	series_set all = { 0 };

	options.min_us.is_set &= options.has_uniform_bins;
	options.max_us.is_set &= options.has_uniform_bins;
	series_set_sort(&window->calls);
	series_set_sort(&window->disks);
	VEC_FOR_EACH(series, &window->calls)
		VEC_PUSH(&all, *series);
	VEC_FOR_EACH(series, &window->disks)
		VEC_PUSH(&all, *series);
	if (options.is_mi && options.merges_histograms)
		send_merged_histograms(output, &freq_class, "I/O request latency distributions",
				       &all);
	else
		VEC_FOR_EACH(series, &all)
			put_histogram(output, &freq_class, "I/O request latency distribution ",
				      series, bins_for(&options, &all, series));
	KEYED_FREE(&all);
}

/* LAMI has its tables in another order than the text. */
static void report(void *state, struct report *report)
{
	struct io_window *window = state;
	struct lttng_output *output = window->output;
	bool is_mi = output->options->is_mi, has_usage = lttng_shows(output, MODE_USAGE);

	if (is_mi)
		put_log(window);
	if (has_usage && !is_mi)
		io_usage_report(output, report);
	if (lttng_shows(output, MODE_STATS)) {
		put_call_statistics(output, report_table(report, "io_latency"));
		put_disk_statistics(output, report_table(report, "disks"));
	}
	put_top(window);
	if (has_usage && is_mi)
		io_usage_report(output, report);
	put_histograms(window);
	if (!is_mi)
		put_log(window);
}

static void deinit(void *state)
{
	struct io_window *window = state;

	table_free(window->log);
	for (size_t i = 0; i < CATEGORY_COUNT; i++)
		table_free(window->top[i].table);
	series_set_deinit(&window->calls);
	series_set_deinit(&window->disks);
	intern_pool_deinit(&window->disk_names);
	buffer_deinit(&window->scratch);
}

const struct lttng_family lttng_io = {
	.metadata = { "I/O analysis",
		      "The duration of I/O calls and disk requests, and who moved how many bytes",
		      LTTNG_TAGS "io syscall stats freq log top",
		      LAMI_CLASSES(&calls_class, &disks_class, &freq_class, &top_class, &log_class,
				   &io_processes_class, &io_files_class, &io_block_class,
				   &io_sectors_class, &io_requests_class, &io_service_class,
				   &io_interfaces_class) },
	.add_tables = add_tables,
	.state_size = sizeof(struct io_window),
	.log_row = log_row,
	.report = report,
	.deinit = deinit,
};
