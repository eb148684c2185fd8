/* lttng-irqlog, lttng-irqstats and lttng-irqfreq */
#include <inttypes.h>

#include "analysis/sched/irq.h"
#include "base/text.h"
#include "dropin/lttng/layout/charts.h"
#include "dropin/lttng/layout/rows.h"

#define LOG_LAYOUT " {>15} {>4}  {<9} {>4}  {<22}\n"
#define TIMES_LAYOUT " {>12} {>12} {>12} {>12}"
#define TIMES_HEADING "count          min          avg          max        stdev"
#define DURATIONS_WIDTH 82
#define RAISES_WIDTH 60

/* clang-format off */
#define HANDLER_COLUMNS \
	{ "Interrupt", "irq" }, \
	{ "Interrupt count", "number", "interrupts" }, \
	{ "Minimum duration", "duration" }, \
	{ "Average duration", "duration" }, \
	{ "Maximum duration", "duration" }, \
	{ "Interrupt duration standard deviation", "duration" }

static const struct lami_class log_class = { "log", "Interrupt log", LAMI_COLUMNS(
	{ "Time range", "time-range" },
	{ "Raised timestamp", "timestamp" },
	{ "CPU", "cpu" },
	{ "Interrupt", "irq" }) };

static const struct lami_class hard_class = { "hard-stats", "Hardware interrupt statistics", LAMI_COLUMNS(
	HANDLER_COLUMNS) };

static const struct lami_class soft_class = { "soft-stats", "Software interrupt statistics", LAMI_COLUMNS(
	HANDLER_COLUMNS,
	{ "Interrupt raise count", "number", "interrupt raises" },
	{ "Minimum raise latency", "duration" },
	{ "Average raise latency", "duration" },
	{ "Maximum raise latency", "duration" },
	{ "Interrupt raise latency standard deviation", "duration" }) };

static const struct lami_class freq_class = { "freq", "Interrupt handler duration frequency distribution", LAMI_COLUMNS(
	{ "Duration (lower bound)", "duration" },
	{ "Duration (upper bound)", "duration" },
	{ "Interrupt count", "number", "interrupts" }) };

static const struct lami_class summary_class = { "summary", "Interrupt statistics - summary", LAMI_COLUMNS(
	{ "Time range", "time-range" },
	{ "Total interrupt count", "number", "interrupts" }) };
/* clang-format on */

/* x86's vectors count as hard. */
struct irq {
	struct key key; /* hard ones first, by number, then as first seen */
	bool is_hard;
	uint64_t number;
	const char *name;
	struct statistics times, raises;
};

struct irq_window {
	struct lttng_output *output;
	struct intern_pool names;
	struct buffer scratch;
	struct lami_rows log; /* or its text */
	series_set series;
};

static void add_tables(const struct lttng_options *options, struct plan *plan)
{
	plan_add_table(plan, &irqs_table);
	plan_add_table(plan, &softirq_raises_table);
	if (options->modes & (MODE_LOG | MODE_FREQ))
		plan_add_table(plan, &irq_latencies.log);
}

static struct irq identify(struct irq_window *window, const char *kind, uint64_t number,
			   const char *name)
{
	struct irq irq = { .is_hard = !text_equal(kind, "soft"), .number = number };

	window->scratch.size = 0;
	buffer_add_text(&window->scratch, name ?: "unknown");
	buffer_add_text(&window->scratch, name && !irq.is_hard ? "_SOFTIRQ" : "");

	intern_id id = intern_text(&window->names, buffer_text(&window->scratch));
	irq.name = interned_text(&window->names, id) ?: "";
	irq.key = (struct key){ (uint64_t)!irq.is_hard << 32 | irq.number,
				(uint64_t)text_equal(kind, "vector") << 32 | id };
	return irq;
}

static bool is_wanted(const struct lttng_options *options, const struct irq *irq)
{
	const id_list *numbers = irq->is_hard ? &options->irqs : &options->softirqs;

	VEC_FOR_EACH(number, numbers)
		if ((uint64_t)*number == irq->number)
			return true;
	return !options->irqs.count && !options->softirqs.count;
}

static void put_log_row(struct irq_window *window, const struct irq *irq,
			const struct irq_log_row *row)
{
	struct calendar *calendar = &window->output->calendar;
	struct lami_rows *rows = &window->log;
	uint64_t begin_ns = row->begin_ns.integer, ns = row->duration_ns.integer;
	uint64_t raised_ns = row->raised_ns.integer;

	if (!window->output->options->is_mi) {
		window->scratch.size = 0;
		buffer_add_text(&window->scratch, irq->name);
		if (raised_ns)
			add_layout(&window->scratch, " (raised at {})",
				   time_word(calendar, raised_ns).text);
		add_layout(&rows->text.held.pending, "[{}, {}]" LOG_LAYOUT,
			   time_word(calendar, begin_ns).text,
			   time_word(calendar, begin_ns + ns).text,
			   microseconds_word((double)ns).text, cell_word(row->cpu).text,
			   irq->is_hard ? "IRQ" : "SoftIRQ", count_word(irq->number).text,
			   buffer_text(&window->scratch));
		backlog_spill_if_large(&rows->text);
		return;
	}
	lami_begin_row(rows);
	lami_time_range(rows, calendar_ns(calendar, begin_ns),
			calendar_ns(calendar, begin_ns + ns));
	if (irq->is_hard)
		lami_not_applicable(rows);
	else if (raised_ns)
		lami_integer(rows, "timestamp", calendar_ns(calendar, raised_ns));
	else
		lami_unknown(rows);
	lami_cpu(rows, id_of(row->cpu));
	lami_irq(rows, irq->is_hard, irq->number, irq->name);
}

static void log_row(void *state, const struct table_spec *log, const void *cells)
{
	struct irq_window *window = state;
	const struct irq_log_row *row = cells;

	if (text_equal(row->kind.text, "raise"))
		return;

	struct irq irq = identify(window, row->kind.text, row->number.integer, row->name.text);
	if (!is_wanted(window->output->options, &irq))
		return;
	if (lttng_shows(window->output, MODE_LOG))
		put_log_row(window, &irq, row);
	if (!lttng_shows(window->output, MODE_FREQ))
		return;

	struct series *series = KEYED_AT(&window->series, irq.key.major, irq.key.minor);
	if (!series->label)
		series->label = memory_format("%s (%" PRIu64 ")", irq.name, irq.number);
	series_add(series, row->duration_ns.integer);
}

typedef VEC(struct irq) irq_list;

static int compare_irqs(const void *left, const void *right)
{
	const struct irq *a = left, *b = right;

	return COMPARE(a->key.major, b->key.major) ?: COMPARE(a->key.minor, b->key.minor);
}

/* In the order of the sorted series, which have the same keys. */
static void list_irqs(struct irq_window *window, const struct report *report, irq_list *ret)
{
	const struct table *irqs = report_find(report, &irqs_table);
	const struct table *raises = report_find(report, &softirq_raises_table);

	TABLE_FOR_EACH(irq_row, row, irqs) {
		struct irq irq =
			identify(window, row->kind.text, row->number.integer, row->name.text);

		irq.times = statistics_of(row->durations.histogram);
		TABLE_FOR_EACH(softirq_raise_row, raised, raises)
			if (!irq.is_hard && raised->number.integer == irq.number)
				irq.raises = statistics_of(raised->waits.histogram);
		if (is_wanted(window->output->options, &irq))
			VEC_PUSH(ret, irq);
	}
	VEC_SORT(ret, compare_irqs);
}

static void add_heading(struct buffer *into, bool is_hard)
{
	if (is_hard)
		add_layout(into, "{<52} Duration (us)\n{<22} " TIMES_HEADING "       \n",
			   "Hard IRQ", "");
	else
		add_layout(into,
			   "{<52} {<52} Raise latency (us)\n{<22} " TIMES_HEADING
			   "  |  " TIMES_HEADING "       \n",
			   "Soft IRQ", "Duration (us)", "");
	buffer_repeat(into, "-", DURATIONS_WIDTH);
	buffer_add_char(into, '|');
	buffer_repeat(into, "-", is_hard ? 0 : RAISES_WIDTH);
	buffer_add_char(into, '\n');
}

static void add_statistics_row(struct buffer *into, const struct irq *irq)
{
	CLEANUP(freep) char *name = memory_format("<%s>", irq->name);

	add_layout(into, "{<3} {<18} {>5}" TIMES_LAYOUT "  |",
		   format_word("%" PRIu64 ":", irq->number).text, name,
		   STATISTICS_WORDS(irq->times));
	if (irq->raises.count)
		add_layout(into, " {>6}" TIMES_LAYOUT, STATISTICS_WORDS(irq->raises));
	buffer_add_char(into, '\n');
}

static void put_series(struct irq_window *window, const struct series *series)
{
	put_histogram(window->output, &freq_class, "Handler duration frequency distribution ",
		      series, bins_for(window->output->options, &window->series, series));
}

static void print_report(struct irq_window *window, const irq_list *irqs)
{
	struct lttng_output *output = window->output;
	struct buffer *into = &output->text.pending;
	bool has_statistics = lttng_shows(output, MODE_STATS);

	for (size_t i = 0; i < irqs->count; i++) {
		const struct irq *irq = &irqs->items[i];
		bool has_histogram = i < window->series.count;

		if (has_statistics && (has_histogram || !i || irq->is_hard != irq[-1].is_hard)) {
			buffer_add_text(into, i && !has_histogram ? "\n" : "");
			add_heading(into, irq->is_hard);
		}
		if (has_statistics)
			add_statistics_row(into, irq);
		if (has_histogram) {
			buffer_add_char(into, '\n');
			put_series(window, &window->series.items[i]);
			buffer_add_text(into, has_statistics ? "\n" : "");
		}
	}
	if (!lttng_shows(output, MODE_LOG))
		return;
	buffer_add_text(into, lttng_shows(output, MODE_STATS | MODE_FREQ) ? "\n" : "");
	add_layout(into, "{<20} {<19}" LOG_LAYOUT, "Begin", "End", "Duration (us)", "CPU", "Type",
		   "#", "Name");
	backlog_release(&window->log.text, &output->text);
}

static void send_statistics(struct lttng_output *output, const irq_list *irqs, bool are_hard)
{
	struct lami_rows *rows = &output->rows;

	VEC_FOR_EACH(irq, irqs) {
		if (irq->is_hard != are_hard)
			continue;
		lami_integer(lttng_summary_row(output), "number", irq->times.count);
		lami_begin_row(rows);
		lami_irq(rows, irq->is_hard, irq->number, irq->name);
		lami_statistics(rows, irq->times);
		if (irq->raises.count) {
			lami_statistics(rows, irq->raises);
		} else if (!are_hard) {
			lami_integer(rows, "number", 0);
			for (int cell = 0; cell < 4; cell++)
				lami_unknown(rows);
		}
	}
	lttng_send(output, are_hard ? &hard_class : &soft_class, NULL, rows);
}

static void send_report(struct irq_window *window, const irq_list *irqs)
{
	struct lttng_output *output = window->output;

	lttng_send(output, &log_class, NULL, &window->log);
	if (lttng_shows(output, MODE_STATS)) {
		send_statistics(output, irqs, true);
		send_statistics(output, irqs, false);
	}
	if (output->options->merges_histograms) {
		send_merged_histograms(output, &freq_class,
				       "Interrupt handlers duration frequency distributions",
				       &window->series);
		return;
	}
	VEC_FOR_EACH(series, &window->series)
		put_series(window, series);
}

static void report(void *state, struct report *report)
{
	struct irq_window *window = state;
	irq_list irqs = { 0 };

	list_irqs(window, report, &irqs);
	series_set_sort(&window->series);
	(window->output->options->is_mi ? send_report : print_report)(window, &irqs);
	VEC_FREE(&irqs);
}

static void deinit(void *state)
{
	struct irq_window *window = state;

	intern_pool_deinit(&window->names);
	buffer_deinit(&window->scratch);
	lami_rows_deinit(&window->log);
	series_set_deinit(&window->series);
}

const struct lttng_family lttng_irq = {
	.metadata = { "System interrupt analysis",
		      "How long interrupt handlers ran, and raised softirqs waited",
		      LTTNG_TAGS "interrupt stats freq log",
		      LAMI_CLASSES(&log_class, &hard_class, &soft_class, &freq_class,
				   &summary_class) },
	.summary = &summary_class,
	.summarised = LAMI_CLASSES(&hard_class, &soft_class),
	.add_tables = add_tables,
	.state_size = sizeof(struct irq_window),
	.log_row = log_row,
	.report = report,
	.deinit = deinit,
};
