/* lttng-periodstats */
#include <math.h>

#include "dropin/lttng/layout/periods.h"

#define PERIOD_LAYOUT "{<25} {>8}  {>12}  {>12}  {>12}  {>12} {>12}\n"
#define PAIR_LAYOUT "{<25} {<25}  {>12}  {>12}  {>12}  {>12}\n"

/* clang-format off */
#define DURATION_COLUMNS \
	{ "Minimum duration", "duration" }, \
	{ "Average duration", "duration" }, \
	{ "Maximum duration", "duration" }, \
	{ "Period duration standard deviation", "duration" }

#define PAIR_COLUMNS { "Period name", "string" }, { "Parent", "string" }

#define NUMBER_COLUMNS \
	{ "Minimum", "number", "occurences" }, \
	{ "Average", "number", "occurences" }, \
	{ "Maximum", "number", "occurences" }, \
	{ "Standard deviation", "duration" }

const struct lami_class period_statistics_class = { "per_period_stats", "Period statistics", LAMI_COLUMNS(
	{ "Period name", "string" },
	{ "Period count", "number", "occurences" },
	DURATION_COLUMNS,
	{ "Total runtime", "duration" }) };

const struct lami_class pair_statistics_classes[PAIR_MEASURE_COUNT] = {
	{ "per_parent_stats", "Per-parent period duration statistics",
	  LAMI_COLUMNS(PAIR_COLUMNS, DURATION_COLUMNS) },
	{ "per_parent_percentage", "Per-parent duration ratio", LAMI_COLUMNS(PAIR_COLUMNS, NUMBER_COLUMNS) },
	{ "per_parent_count", "Per-parent period count statistics", LAMI_COLUMNS(PAIR_COLUMNS, NUMBER_COLUMNS) },
};
/* clang-format on */

static void print_tree(struct buffer *into, const struct period_set *set)
{
	buffer_add_text(into, "Period tree:\n");
	VEC_FOR_EACH(each, &set->periods) {
		const struct period *period = *each;

		for (const struct period *above = period->parent; above; above = above->parent)
			buffer_add_text(into, above->parent ? "    " : "|-- ");
		add_layout(into, "{}\n", *period->name ? period->name : "(unnamed)");
	}
}

static void send_spread(struct lami_rows *rows, const char *kind, struct spread spread)
{
	lami_real(rows, kind, spread.min);
	lami_real(rows, kind, spread.mean);
	lami_real(rows, kind, spread.max);
	lami_real(rows, kind, spread.stdev);
}

static void put_periods(struct lttng_output *output, const struct period_group *group)
{
	struct buffer *into = &output->text.pending;
	size_t row_count = 0;

	VEC_FOR_EACH(each, &group->order) {
		const struct period *period = *each;
		struct spread spread = spread_of(
			(struct padded_samples){ &group->periods[period->index].durations_ns });

		if (!period->is_selected)
			continue;
		if (output->options->is_mi) {
			lami_begin_row(&output->rows);
			lami_text(&output->rows, "string", period->path);
			lami_integer(&output->rows, "number", spread.count);
			send_spread(&output->rows, "duration", spread);
			lami_real(&output->rows, "duration", spread.sum);
			continue;
		}
		if (!row_count++)
			add_layout(into, "\nPeriod statistics (us)\n" PERIOD_LAYOUT, "Period",
				   "Count", "Min", "Avg", "Max", "Stdev", "Runtime");
		add_layout(into, PERIOD_LAYOUT, period->path, count_word(spread.count).text,
			   microseconds_word(spread.min).text, microseconds_word(spread.mean).text,
			   microseconds_word(spread.max).text, microseconds_word(spread.stdev).text,
			   microseconds_word(spread.sum).text);
	}
	lttng_send(output, &period_statistics_class, group->label, &output->rows);
}

static struct word measure_word(enum pair_measure measure, double value, bool is_whole)
{
	if (measure == PAIR_DURATION || isnan(value))
		return microseconds_word(value);
	return is_whole ? count_word((uint64_t)value) : format_word("%.3f", value);
}

static void put_pair(struct lttng_output *output, const struct period *ancestor,
		     const struct period *descendant, enum pair_measure measure,
		     struct spread spread)
{
	if (spread.count < 3)
		spread.stdev = NAN;
	if (!output->options->is_mi) {
		add_layout(&output->text.pending, PAIR_LAYOUT, descendant->path, ancestor->path,
			   measure_word(measure, spread.min, true).text,
			   measure_word(measure, spread.mean, false).text,
			   measure_word(measure, spread.max, true).text,
			   measure_word(measure, spread.stdev, false).text);
		return;
	}
	lami_begin_row(&output->rows);
	lami_text(&output->rows, "string", descendant->path);
	lami_text(&output->rows, "string", ancestor->path);
	send_spread(&output->rows, measure == PAIR_DURATION ? "duration" : "number", spread);
}

static void put_pairs(struct lttng_output *output, const struct period_sums *sums,
		      const struct period_group *group, enum pair_measure measure, bool globally)
{
	static const char *const units[] = { " (us)", " (%)", "" };
	const struct lami_class *class = &pair_statistics_classes[measure];
	CLEANUP(buffer_deinit) struct buffer subtitle = { 0 };
	size_t row_count = 0;

	if (group->label)
		buffer_format(&subtitle, "'%s' - ", group->label);
	buffer_add_text(&subtitle, globally ? "Globally" : "With active children");
	VEC_FOR_EACH(ancestor, &group->ancestors) {
		VEC_FOR_EACH(descendant, &sums->set->periods) {
			if (!pair_is_shown(sums, group, *ancestor, *descendant))
				continue;
			if (!row_count++ && !output->options->is_mi)
				add_layout(&output->text.pending, "\n{}{}\n{}\n" PAIR_LAYOUT,
					   class->title, units[measure], buffer_text(&subtitle),
					   "Period", "Parent", "Min", "Avg", "Max", "Stdev");
			put_pair(output, *ancestor, *descendant, measure,
				 spread_of(pair_samples(sums, group, *ancestor, *descendant,
							measure, globally)));
		}
	}
	lttng_send(output, class, buffer_text(&subtitle), &output->rows);
}

void put_period_statistics(struct lttng_output *output, const struct period_sums *sums)
{
	VEC_FOR_EACH(group, &sums->groups) {
		print_group_heading(output, group);
		if (!output->options->is_mi)
			print_tree(&output->text.pending, sums->set);
		put_periods(output, group);
		for (int globally = 0; globally <= 1; globally++)
			for (int i = 0; i < PAIR_MEASURE_COUNT; i++)
				put_pairs(output, sums, group, measure_in_turn(output, i),
					  globally);
		stream_flush_if_full(&output->text);
	}
}
