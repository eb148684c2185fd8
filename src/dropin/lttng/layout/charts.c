#include "dropin/lttng/layout/charts.h"

#include "base/text.h"

#define CHART_WIDTH 80
#define HISTOGRAM_BAR_WIDTH 72
#define US ((double)NS_PER_US)

static void add_rule(struct buffer *into)
{
	buffer_add_char(into, '\n');
	buffer_repeat(into, "#", CHART_WIDTH);
	buffer_add_char(into, '\n');
}

/* The bar, and its value at the right of a column. */
static void add_scaled_bar(struct buffer *into, size_t width, double value, double largest,
			   const char *shown, size_t shown_width)
{
	size_t filled = largest > 0 ? (size_t)((double)width * value / largest) : 0;

	buffer_repeat(into, "█", filled);
	buffer_repeat(into, " ", width - filled + 1 + shown_width - strlen(shown));
	buffer_add_text(into, shown);
}

struct buffer *bar_chart_add(struct bar_chart *chart, double value, struct word shown)
{
	buffer_add_char(&chart->labels, '\0');
	VEC_PUSH(&chart->bars, (struct chart_bar){ value, shown, chart->labels.size });
	return &chart->labels;
}

static void bar_chart_print(struct bar_chart *chart, struct buffer *into, const char *title,
			    const char *heading)
{
	double largest = 0;
	size_t width = 0;

	if (!chart->bars.count)
		return;
	VEC_FOR_EACH(bar, &chart->bars) {
		largest = MAX(largest, bar->value);
		width = MAX(width, strlen(bar->shown.text));
	}
	buffer_add_text(into, title);
	if (heading) {
		buffer_repeat(into, " ", CHART_WIDTH + 2 + width - strlen(title));
		buffer_add_text(into, heading);
	}
	add_rule(into);
	VEC_FOR_EACH(bar, &chart->bars) {
		add_scaled_bar(into, CHART_WIDTH, bar->value, largest, bar->shown.text, width);
		buffer_format(into, " %s\n", buffer_text(&chart->labels) + bar->label_at);
	}
	buffer_add_char(into, '\n');
	VEC_FREE(&chart->bars);
	buffer_deinit(&chart->labels);
}

void put_chart(struct lttng_output *output, struct bar_chart *chart, const char *title,
	       const char *heading, const struct lami_class *class, const char *subtitle)
{
	bar_chart_print(chart, &output->text.pending, title, heading);
	lttng_send(output, class, subtitle, &output->rows);
}

void series_add(struct series *series, uint64_t duration_ns)
{
	series->min_ns =
		series->durations_ns.count ? MIN(series->min_ns, duration_ns) : duration_ns;
	series->max_ns = MAX(series->max_ns, duration_ns);
	VEC_PUSH(&series->durations_ns, duration_ns);
}

static int compare_series(const void *left, const void *right)
{
	const struct series *a = left, *b = right;

	return COMPARE((int64_t)a->key.major, (int64_t)b->key.major)
		       ?: COMPARE((int64_t)a->key.minor, (int64_t)b->key.minor);
}

void series_set_sort(series_set *set)
{
	VEC_SORT(set, compare_series);
}

void series_set_deinit(series_set *set)
{
	VEC_FOR_EACH(series, set) {
		free(series->label);
		VEC_FREE(&series->durations_ns);
	}
	KEYED_FREE(set);
}

struct bins bins_between(const struct lttng_options *options, double low_ns, double high_ns)
{
	double step_us = (high_ns / US - low_ns / US) / (double)options->bin_count;

	return (struct bins){ low_ns / US, MAX(step_us, 0), step_us > 0 ? options->bin_count : 1 };
}

struct bins bins_for(const struct lttng_options *options, const series_set *set,
		     const struct series *series)
{
	uint64_t min_ns = series->min_ns, max_ns = series->max_ns;

	for (size_t i = 0; options->has_uniform_bins && i < set->count; i++) {
		min_ns = MIN(min_ns, set->items[i].min_ns);
		max_ns = MAX(max_ns, set->items[i].max_ns);
	}
	return bins_between(options,
			    options->min_us.is_set ? options->min_us.value * US : (double)min_ns,
			    options->max_us.is_set ? options->max_us.value * US : (double)max_ns);
}

static void count_into(const struct series *series, struct bins bins, uint64_t *counts)
{
	VEC_FOR_EACH(ns, &series->durations_ns) {
		double place = bins.count > 1 ? ((double)*ns / US - bins.low_us) / bins.step_us : 0;

		counts[(size_t)MIN(MAX(place, 0), (double)(bins.count - 1))]++;
	}
}

static double bound_ns(struct bins bins, size_t bin)
{
	return ((double)bin * bins.step_us + bins.low_us) * US;
}

static void begin_bin_row(struct lami_rows *rows, const struct lami_class *class, struct bins bins,
			  size_t bin)
{
	const char *kind = class->columns->kind;
	double scale = text_equal(kind, "duration") ? 1 : US;

	lami_begin_row(rows);
	lami_real(rows, kind, bound_ns(bins, bin) / scale);
	lami_real(rows, kind, bound_ns(bins, bin + 1) / scale);
}

void put_histogram(struct lttng_output *output, const struct lami_class *class, const char *title,
		   const struct series *series, struct bins bins)
{
	CLEANUP(freep) uint64_t *counts = memory_new(bins.count, sizeof(*counts));

	count_into(series, bins, counts);
	put_counted_histogram(output, class, title, series->label, "µs", bins, counts);
}

void put_counted_histogram(struct lttng_output *output, const struct lami_class *class,
			   const char *title, const char *label, const char *unit, struct bins bins,
			   const uint64_t *counts)
{
	struct buffer *into = &output->text.pending;
	uint64_t largest = 0;

	if (output->options->is_mi) {
		for (size_t bin = 0; bin < bins.count; bin++) {
			begin_bin_row(&output->rows, class, bins, bin);
			lami_integer(&output->rows, "number", counts[bin]);
		}
		lttng_send(output, class, label, &output->rows);
		return;
	}
	for (size_t bin = 0; bin < bins.count; bin++)
		largest = MAX(largest, counts[bin]);
	add_layout(into, "{}{} ({})", title, label, unit);
	add_rule(into);
	for (size_t bin = 0; bin < bins.count; bin++) {
		add_layout(into, "{>7} ", microseconds_word(bound_ns(bins, bin)).text);
		add_scaled_bar(into, HISTOGRAM_BAR_WIDTH, (double)counts[bin], (double)largest,
			       count_word(counts[bin]).text, strlen(count_word(largest).text));
		buffer_add_char(into, '\n');
		stream_flush_if_full(&output->text);
	}
	buffer_add_char(into, '\n');
}

void send_merged_histograms(struct lttng_output *output, const struct lami_class *class,
			    const char *title, const series_set *set)
{
	if (!set->count)
		return;

	struct bins bins = bins_for(output->options, set, set->items);
	CLEANUP(freep) uint64_t *counts = memory_new(set->count, bins.count * sizeof(*counts));
	CLEANUP(freep) struct lami_column *columns = memory_new(set->count + 3, sizeof(*columns));

	memcpy(columns, class->columns, 2 * sizeof(*columns));
	for (size_t i = 0; i < set->count; i++) {
		columns[i + 2] = class->columns[2];
		columns[i + 2].title = set->items[i].label;
		count_into(&set->items[i], bins, counts + i * bins.count);
	}
	send_counted_histograms(output, &(struct lami_class){ NULL, title, columns }, bins, counts,
				set->count);
}

void send_counted_histograms(struct lttng_output *output, const struct lami_class *class,
			     struct bins bins, const uint64_t *counts, size_t histogram_count)
{
	for (size_t bin = 0; bin < bins.count; bin++) {
		begin_bin_row(&output->rows, class, bins, bin);
		for (size_t i = 0; i < histogram_count; i++)
			lami_integer(&output->rows, "number", counts[i * bins.count + bin]);
	}
	lttng_send(output, class, NULL, &output->rows);
}
