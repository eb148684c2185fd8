/*
 * The reports of lttng-analyses, laid out from kblame's tables. A family is the commands that share
 * their options and LAMI classes, such as lttng-irqlog, lttng-irqstats and lttng-irqfreq.
 */
#pragma once

#include "analysis/engine/analysis.h"
#include "dropin/lttng/layout/words.h"
#include "output/json/lami.h"

enum lttng_mode {
	MODE_LOG = 1 << 0,
	MODE_TOP = 1 << 1,
	MODE_STATS = 1 << 2,
	MODE_FREQ = 1 << 3,
	MODE_USAGE = 1 << 4,
};

struct real_bound {
	bool is_set;
	double value;
};

struct lttng_options {
	unsigned modes;
	bool is_mi;
	size_t limit; /* 0 is all */
	struct real_bound min_us, max_us, min_bytes, max_bytes;

	size_t bin_count;
	bool has_uniform_bins, merges_histograms;

	bool in_total, per_tid, per_prio;
	id_list irqs, softirqs;
	const id_list *cpus;

	const struct period_request *periods;
	const struct period *aggregate_by;
	struct real_bound min_period_us, max_period_us;
	bool orders_by_hierarchy;
};

/* Where a run's reports go. */
struct lttng_output {
	const struct lttng_options *options;
	const struct trace_info *info;
	struct calendar calendar;
	uint64_t asked_begin_ns;   /* by --begin, or 0 */
	uint64_t begin_ns, end_ns; /* of the window being reported, on the trace's clock */

	struct stream text;

	lami_results results;
	struct lami_rows rows;	  /* of the table being made */
	struct lami_rows summary; /* over all windows */
	size_t window_count;
	uint64_t first_begin_ns;
};

struct lttng_family {
	struct lami_metadata metadata;
	/* With several windows, LAMI sends `summary` in the place of these classes. */
	const struct lami_class *summary;
	const struct lami_class *const *summarised;

	/* Beyond what its analyses need, it has no results without one of these. */
	struct kind_set needs;
	const char *events;

	void (*add_tables)(const struct lttng_options *options, struct plan *plan);

	/* Each window has a zeroed state, which starts with a `struct lttng_output *`. */
	size_t state_size;
	void (*log_row)(void *state, const struct table_spec *log, const void *row);
	/* In text, it follows the Timerange line. The tables' derived columns are filled. */
	void (*report)(void *state, struct report *report);
	void (*deinit)(void *state);
};

extern const struct lttng_family lttng_cpu, lttng_memory, lttng_syscalls, lttng_sched, lttng_irq,
	lttng_io;

extern const struct lttng_family lttng_periods;

#define LTTNG_TAGS "linux-kernel lttng-analyses "

void *lttng_window_new(const struct lttng_family *family, struct lttng_output *output);
void lttng_window_report(const struct lttng_family *family, void *state, struct report *report);
void lttng_window_free(const struct lttng_family *family, void *state);
/* After the last window, if there was any. */
struct error *lttng_output_finish(const struct lttng_family *family, struct lttng_output *output);
void lttng_output_deinit(struct lttng_output *output);

/* Sends `rows` as a table of the window. */
void lttng_send(struct lttng_output *output, const struct lami_class *class, const char *subtitle,
		struct lami_rows *rows);
/* Starts a row of the summary with the window's range. */
struct lami_rows *lttng_summary_row(struct lttng_output *output);

static inline bool lttng_shows(const struct lttng_output *output, unsigned modes)
{
	return output->options->modes & modes;
}

/* How many of `count` rows --limit lets through. */
static inline size_t lttng_limit(const struct lttng_output *output, size_t count)
{
	return MIN(count, output->options->limit ?: count);
}
