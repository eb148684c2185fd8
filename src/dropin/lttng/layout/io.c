/* lttng-iolog, lttng-iolatencytop, lttng-iolatencystats and lttng-iolatencyfreq */
#include "dropin/lttng/layout/io.h"

#include <inttypes.h>

#include "analysis/io/disks.h"
#include "analysis/io/files.h"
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
		plan_add_table(plan, &io_latencies.log);
	if (options->modes & MODE_USAGE)
		io_usage_plan(plan);
	if (options->modes & MODE_STATS) {
		plan_add_table(plan, &io_latencies.statistics);
		plan_add_table(plan, &disks_table);
	}
	if (options->modes & MODE_FREQ)
		plan_add_table(plan, &disk_latencies.log);
}

static void add_request(struct io_window *window, const struct disk_log_row *request)
{
	const char *device = request->device.text;

	if (text_equal(request->kind.text, "queue"))
		return;

	struct series *series =
		KEYED_AT(&window->disks, intern_text(&window->disk_names, device), 0);
	if (!series->label)
		series->label = memory_format("disk: %s", io_disk_word(device).text);
	series_add(series, request->duration_ns.integer);
}

static void log_row(void *state, const struct table_spec *log, const void *cells)
{
	struct io_window *window = state;
	const struct lttng_options *options = window->output->options;
	const struct io_log_row *call = cells;

	if (log == &disk_latencies.log) {
		add_request(window, cells);
		return;
	}
	if (text_equal(call->kind.text, "metadata"))
		return;
	if (options->modes & MODE_LOG) {
		window->log = window->log ?: table_new(log);
		table_add_row(window->log, cells, log->column_count);
	}
	for (size_t i = 0; i < CATEGORY_COUNT; i++) {
		if (!text_in_words(call->kind.text, categories[i].kinds))
			continue;
		if (options->modes & MODE_TOP)
			longest_offer(&window->top[i], log, cells, options->limit);
		if (!(options->modes & MODE_FREQ))
			continue;

		struct series *series = KEYED_AT(&window->calls, i, 0);
		series->label = series->label ?: memory_copy_text(categories[i].name);
		series_add(series, call->duration_ns.integer);
	}
}

static void send_call(struct lttng_output *output, const struct io_log_row *call, bool is_early)
{
	uint64_t begin_ns = calendar_ns(&output->calendar, call->begin_ns.integer);
	uint64_t ns = call->duration_ns.integer;
	struct lami_rows *rows = &output->rows;

	lami_begin_row(rows);
	lami_time_range(rows, begin_ns, begin_ns + ns);
	lami_bool(rows, is_early);
	lami_integer(rows, "duration", ns);
	lami_text(rows, "syscall", lttng_syscall_name(output, call->syscall.text));
	if (is_known(call->bytes))
		lami_integer(rows, "size", call->bytes.integer);
	else
		lami_not_applicable(rows);
	lami_process(rows, call->comm.text, id_of(call->pid), id_of(call->tid));
	if (is_known(call->path) || is_known(call->fd))
		lami_text(rows, "path", io_file_name(call->path.text));
	else
		lami_not_applicable(rows);
	if (is_known(call->fd))
		lami_fd(rows, id_of(call->fd));
	else
		lami_not_applicable(rows);
}

static void print_call(struct io_window *window, const struct io_log_row *call, bool is_early)
{
	struct lttng_output *output = window->output;
	uint64_t begin_ns = call->begin_ns.integer, ns = call->duration_ns.integer;
	struct word size = is_known(call->bytes) ? size_word(call->bytes.integer) : id_word(-1);
	const char *mark = is_early ? "*" : " ", *name = io_file_name(call->path.text);
	struct buffer *file = &window->scratch;

	file->size = 0;
	if (is_known(call->fd))
		buffer_format(file, "%s (fd=%" PRId64 ")", name, id_of(call->fd));
	else
		buffer_add_text(file, is_known(call->path) ? name : "N/A");
	add_layout(&output->text.pending, "[{}, {}]{} {<16} {>15}{} {>11}  {<24} {<8} {<14}\n",
		   time_word(&output->calendar, begin_ns).text,
		   time_word(&output->calendar, begin_ns + ns).text, mark,
		   lttng_syscall_name(output, call->syscall.text),
		   microseconds_word((double)ns).text, mark, call->_errno.text ?: size.text,
		   call->comm.text, cell_word(is_known(call->pid) ? call->pid : call->tid).text,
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
	TABLE_FOR_EACH(io_log_row, call, calls) {
		bool is_early = call->begin_ns.integer < output->asked_begin_ns;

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
		table_sort(window->log, COLUMN(begin_ns));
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

		TABLE_FOR_EACH(latency_row, kind, kinds)
			if (is_known(kind->durations) &&
			    text_in_words(kind->kind.text, categories[i].kinds))
				histogram_merge(&all, kind->durations.histogram);
		put_row(output, "string", categories[i].heading, statistics_of(&all));
	}
	lttng_send(output, &calls_class, NULL, &output->rows);
}

static void put_disk_statistics(struct lttng_output *output, const struct table *disks)
{
	size_t shown = 0;

	TABLE_FOR_EACH(disk_row, disk, disks) {
		struct statistics times = statistics_of(disk->service_times.histogram);

		if (!times.count)
			continue;
		if (!shown++)
			put_heading(output, "Disk", "Name");
		put_row(output, "disk", io_disk_word(disk->device.text).text, times);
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
		put_call_statistics(output, report_find(report, &io_latencies.statistics));
		put_disk_statistics(output, report_find(report, &disks_table));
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
