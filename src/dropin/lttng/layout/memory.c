/* lttng-memtop */
#include "dropin/lttng/layout/charts.h"
#include "dropin/lttng/layout/rows.h"

/* clang-format off */
#define TOTAL_COLUMNS \
	{ "Total allocated pages", "number", "pages" }, \
	{ "Total freed pages", "number", "pages" }

static const struct lami_class allocated_class = { "allocd", "Per-TID top allocated memory", LAMI_COLUMNS(
	{ "Process", "process" },
	{ "Allocated pages", "number", "pages" }) };

static const struct lami_class freed_class = { "freed", "Per-TID top freed memory", LAMI_COLUMNS(
	{ "Process", "process" },
	{ "Freed pages", "number", "pages" }) };

static const struct lami_class total_class = { "total", "Total allocated/freed memory", LAMI_COLUMNS(
	TOTAL_COLUMNS) };

static const struct lami_class summary_class = { "summary", "Memory usage - summary", LAMI_COLUMNS(
	{ "Time range", "time-range" },
	TOTAL_COLUMNS) };
/* clang-format on */

static void add_tables(const struct lttng_options *options, struct plan *plan)
{
	plan_add_table(plan, "page_threads");
	plan_add_table(plan, "page_totals");
}

static void put_ranking(struct lttng_output *output, struct table *threads, const char *column,
			const struct lami_class *class, const char *title)
{
	size_t left = lttng_limit(output, threads->row_count);
	struct bar_chart chart = { 0 };

	table_sort(threads, format_word("%s,+task", column).text);
	for (size_t row = 0; row < threads->row_count && left; row++) {
		struct record thread = record_at(threads, row);
		const char *comm = record_text(thread, "comm");

		/* It only holds pages from before the window. */
		if (!record_count(thread, "allocated_pages") &&
		    !record_count(thread, "freed_pages"))
			continue;
		left--;
		if (output->options->is_mi) {
			lami_begin_row(&output->rows);
			lami_process(&output->rows, comm, -1, record_id(thread, "tid"));
			lami_record_number(&output->rows, thread, column);
		} else {
			add_layout(bar_chart_add(&chart, (double)record_count(thread, column),
						 format_word("%s pages",
							     record_word(thread, column).text)),
				   "{}", task_word(comm, record_id(thread, "tid")).text);
		}
	}
	bar_chart_print(&chart, &output->text.pending, title, "Process");
	lttng_send(output, class, NULL, &output->rows);
}

static void add_totals(struct lami_rows *rows, struct record totals)
{
	lami_record_number(rows, totals, "allocated_pages");
	lami_record_number(rows, totals, "freed_pages");
}

static void report(void *state, struct report *report)
{
	struct lttng_output *output = *(struct lttng_output **)state;
	struct table *threads = report_table(report, "page_threads");
	struct record totals = record_at(report_table(report, "page_totals"), 0);

	put_ranking(output, threads, "allocated_pages", &allocated_class,
		    "Per-TID Memory Allocations");
	put_ranking(output, threads, "freed_pages", &freed_class, "Per-TID Memory Deallocations");
	if (!output->options->is_mi) {
		add_layout(&output->text.pending,
			   "\nTotal memory usage:\n- {} pages allocated\n- {} pages freed\n",
			   record_word(totals, "allocated_pages").text,
			   record_word(totals, "freed_pages").text);
		return;
	}
	lami_begin_row(&output->rows);
	add_totals(&output->rows, totals);
	lttng_send(output, &total_class, NULL, &output->rows);
	add_totals(lttng_summary_row(output), totals);
}

const struct lttng_family lttng_memory = {
	.metadata = { "Top memory usage", "The pages that each thread allocated and freed",
		      LTTNG_TAGS "memory top",
		      LAMI_CLASSES(&allocated_class, &freed_class, &total_class, &summary_class) },
	.summary = &summary_class,
	.summarised = LAMI_CLASSES(&allocated_class, &freed_class, &total_class),
	.add_tables = add_tables,
	.report = report,
};
