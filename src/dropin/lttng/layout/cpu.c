/* lttng-cputop */
#include "analysis/sched/cpu.h"
#include "dropin/lttng/layout/charts.h"
#include "dropin/lttng/layout/rows.h"

#define THREAD_LAYOUT "  {<25} {>10}   {}"

/* clang-format off */
static const struct lami_class threads_class = { "per-process", "Per-TID top CPU usage", LAMI_COLUMNS(
	{ "Process", "process" },
	{ "Migration count", "number", "migrations" },
	{ "Chronological priorities", "string" },
	{ "CPU usage", "ratio" }) };

static const struct lami_class cpus_class = { "per-cpu", "Per-CPU top CPU usage", LAMI_COLUMNS(
	{ "CPU", "cpu" },
	{ "CPU usage", "ratio" }) };

static const struct lami_class total_class = { "total", "Total CPU usage", LAMI_COLUMNS(
	{ "CPU usage", "ratio" }) };

static const struct lami_class summary_class = { "summary", "CPU usage - summary", LAMI_COLUMNS(
	{ "Time range", "time-range" },
	{ "Total CPU usage", "ratio" }) };
/* clang-format on */

static void add_tables(const struct lttng_options *options, struct plan *plan)
{
	plan_add_table(plan, &cpu_threads_table);
	plan_add_table(plan, &cpu_priorities_table);
	plan_add_table(plan, &cpus_table);
}

static double percent_of_window(const struct lttng_output *output, uint64_t ns)
{
	return ns ? (double)ns * 100 / (double)(output->end_ns - output->begin_ns) : 0;
}

static struct buffer *add_percent_bar(struct bar_chart *chart, double percent)
{
	/* Going through the ratio, as the original does, can change a bar by one block. */
	percent = percent / 100 * 100;
	return bar_chart_add(chart, percent, format_word("%.2f %%", percent));
}

static void put_threads(struct lttng_output *output, struct table *threads,
			struct table *priorities)
{
	CLEANUP(buffer_deinit) struct buffer text = { 0 };
	struct lami_rows *rows = &output->rows;
	struct bar_chart chart = { 0 };

	table_sort(threads, COLUMN(cpu_ns));
	table_sort(priorities, COLUMNS(task, prio));
	for (size_t row = 0; row < lttng_limit(output, threads->row_count); row++) {
		const struct cpu_thread_row *thread = TABLE_ROW(threads, cpu_thread_row, row);
		double percent = percent_of_window(output, thread->cpu_ns.integer);
		const char *comm = thread->comm.text;
		const char *held = priorities_text(priorities, thread->task.integer, &text);

		if (!output->options->is_mi) {
			add_layout(add_percent_bar(&chart, percent), THREAD_LAYOUT,
				   task_word(comm, id_of(thread->tid)).text,
				   cell_word(thread->migrations).text, held);
			continue;
		}
		lami_begin_row(rows);
		lami_process(rows, comm, -1, id_of(thread->tid));
		lami_count(rows, thread->migrations);
		lami_text(rows, "string", held);
		lami_real(rows, "ratio", percent / 100);
	}
	text.size = 0;
	add_layout(&text, THREAD_LAYOUT, "Process", "Migrations", "Priorities");
	put_chart(output, &chart, "Per-TID Usage", buffer_text(&text), &threads_class, NULL);
}

static void put_total(struct lttng_output *output, double percent)
{
	if (!output->options->is_mi) {
		buffer_format(&output->text.pending, "\nTotal CPU Usage: %.2f%%\n\n", percent);
		return;
	}
	lami_begin_row(&output->rows);
	lami_real(&output->rows, "ratio", percent / 100);
	lttng_send(output, &total_class, NULL, &output->rows);
	lami_real(lttng_summary_row(output), "ratio", percent / 100);
}

static void put_cpus(struct lttng_output *output, const struct table *cpus)
{
	struct bar_chart chart = { 0 };
	size_t shown = 0;
	double sum = 0;

	TABLE_FOR_EACH(cpu_row, cpu, cpus) {
		double percent = percent_of_window(output, cpu->busy_ns.integer);

		/* Nothing tells whether such a CPU was busy, idle or absent. */
		if (cpu->unknown_ns.integer == output->end_ns - output->begin_ns &&
		    !cpu->switches.integer)
			continue;
		shown++;
		sum += percent;
		if (output->options->is_mi) {
			lami_begin_row(&output->rows);
			lami_cpu(&output->rows, id_of(cpu->cpu));
			lami_real(&output->rows, "ratio", percent / 100);
		} else {
			add_layout(add_percent_bar(&chart, percent), "CPU {}",
				   cell_word(cpu->cpu).text);
		}
	}
	put_chart(output, &chart, "Per-CPU Usage", NULL, &cpus_class, NULL);
	if (shown)
		put_total(output, sum / (double)shown);
}

static void report(void *state, struct report *report)
{
	struct lttng_output *output = *(struct lttng_output **)state;

	put_threads(output, report_find(report, &cpu_threads_table),
		    report_find(report, &cpu_priorities_table));
	put_cpus(output, report_find(report, &cpus_table));
}

const struct lttng_family lttng_cpu = {
	.metadata = { "Top CPU usage", "The share of CPU time of each thread and each CPU",
		      LTTNG_TAGS "cpu top",
		      LAMI_CLASSES(&threads_class, &cpus_class, &total_class, &summary_class) },
	.summary = &summary_class,
	.summarised = LAMI_CLASSES(&threads_class, &cpus_class, &total_class),
	.add_tables = add_tables,
	.report = report,
};
