/* lttng-memtop */
#include "analysis/memory/pages.h"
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
	plan_add_table(plan, &page_threads_table);
	plan_add_table(plan, &page_totals_table);
}

static void put_ranking(struct lttng_output *output, struct table *threads, bool of_frees)
{
	size_t left = lttng_limit(output, threads->row_count);
	struct bar_chart chart = { 0 };

	table_sort(threads, of_frees ? COLUMNS(freed_pages, task) : COLUMNS(allocated_pages, task));
	TABLE_FOR_EACH(page_thread_row, thread, threads) {
		struct cell pages = of_frees ? thread->freed_pages : thread->allocated_pages;
		const char *comm = thread->comm.text;

		/* It only holds pages from before the window. */
		if (!thread->allocated_pages.integer && !thread->freed_pages.integer)
			continue;
		if (!left--)
			break;
		if (output->options->is_mi) {
			lami_begin_row(&output->rows);
			lami_process(&output->rows, comm, -1, id_of(thread->tid));
			lami_count(&output->rows, pages);
		} else {
			add_layout(bar_chart_add(&chart, (double)pages.integer,
						 format_word("%s pages", cell_word(pages).text)),
				   "{}", task_word(comm, id_of(thread->tid)).text);
		}
	}
	put_chart(output, &chart,
		  of_frees ? "Per-TID Memory Deallocations" : "Per-TID Memory Allocations",
		  "Process", of_frees ? &freed_class : &allocated_class, NULL);
}

static void add_totals(struct lami_rows *rows, const struct page_totals_row *totals)
{
	lami_count(rows, totals->allocated_pages);
	lami_count(rows, totals->freed_pages);
}

static void report(void *state, struct report *report)
{
	struct lttng_output *output = *(struct lttng_output **)state;
	struct table *threads = report_find(report, &page_threads_table);
	const struct page_totals_row *totals =
		TABLE_ROW(report_find(report, &page_totals_table), page_totals_row, 0);

	put_ranking(output, threads, false);
	put_ranking(output, threads, true);
	if (!output->options->is_mi) {
		add_layout(&output->text.pending,
			   "\nTotal memory usage:\n- {} pages allocated\n- {} pages freed\n",
			   cell_word(totals->allocated_pages).text,
			   cell_word(totals->freed_pages).text);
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
