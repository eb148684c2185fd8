/* The bar charts and linear histograms of lttng-analyses. */
#pragma once

#include "dropin/lttng/layout/family.h"

struct chart_bar {
	double value;
	struct word shown;
	size_t label_at;
};

/* A zeroed one is empty. */
struct bar_chart {
	VEC(struct chart_bar) bars;
	struct buffer labels;
};

/* The caller adds the bar's label, as printable text, to the buffer that it returns. */
struct buffer *bar_chart_add(struct bar_chart *chart, double value, struct word shown);
/* Prints and frees the chart, or sends the output's rows. `heading` is over the labels, or NULL. */
void put_chart(struct lttng_output *output, struct bar_chart *chart, const char *title,
	       const char *heading, const struct lami_class *class, const char *subtitle);

/* The durations of one histogram. Linear bins need them all, as the limits come from the data. */
struct series {
	struct key key;
	char *label;
	uint64_t min_ns, max_ns;
	VEC(uint64_t) durations_ns;
};

typedef KEYED(struct series) series_set;

void series_add(struct series *series, uint64_t duration_ns);
/* By their keys, taken as signed. None can be looked up afterwards. */
void series_set_sort(series_set *set);
void series_set_deinit(series_set *set);

struct bins {
	double low_us, step_us;
	size_t count;
};

struct bins bins_between(const struct lttng_options *options, double low_ns, double high_ns);
/* Follows --min, --max and --freq-uniform. */
struct bins bins_for(const struct lttng_options *options, const series_set *set,
		     const struct series *series);

/* In text, the series' label follows `title`. In LAMI it is the subtitle. */
void put_histogram(struct lttng_output *output, const struct lami_class *class, const char *title,
		   const struct series *series, struct bins bins);
/* The same for any quantity, whose bins are then in its own unit, with a count for each. */
void put_counted_histogram(struct lttng_output *output, const struct lami_class *class,
			   const char *title, const char *label, const char *unit, struct bins bins,
			   const uint64_t *counts);
/* `counts` holds one histogram after the other. */
void send_counted_histograms(struct lttng_output *output, const struct lami_class *class,
			     struct bins bins, const uint64_t *counts, size_t histogram_count);
/* The LAMI table of --freq-series: the bounds and unit of `class`, and a column for each. */
void send_merged_histograms(struct lttng_output *output, const struct lami_class *class,
			    const char *title, const series_set *set);
