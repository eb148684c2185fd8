/* lttng-periodlog and lttng-periodtop */
#include "dropin/lttng/layout/periods.h"
#include "dropin/lttng/layout/rows.h"

#define CAPTURES_LAYOUT " {<24} {<35} {<35}\n"

/* clang-format off */
#define INSTANCE_COLUMNS LAMI_COLUMNS( \
	{ "Period begin timestamp", "timestamp" }, \
	{ "Period end timestamp", "timestamp" }, \
	{ "Period duration", "duration" }, \
	{ "Period name", "string" }, \
	{ "Begin captures", "string" }, \
	{ "End captures", "string" })

const struct lami_class period_log_class = { "log", "Period log", INSTANCE_COLUMNS };
const struct lami_class period_top_class = { "top", "Period top", INSTANCE_COLUMNS };

const struct lami_class period_aggregate_class = { "aggregated_stats", "Aggregated log", LAMI_COLUMNS(
	{ "Parent period name", "string" },
	{ "Parent begin timestamp", "timestamp" },
	{ "Parent end timestamp", "timestamp" },
	{ "Child period name", "string" },
	{ "Period count", "number", "occurences" },
	{ "Minimum duration", "duration" },
	{ "Average duration", "duration" },
	{ "Maximum duration", "duration" },
	{ "Period duration standard deviation", "duration" },
	{ "Total runtime", "duration" },
	{ "Parent captures", "string" }) };
/* clang-format on */

static const struct datum *capture_value(const struct instance *instance,
					 const struct period_capture *capture)
{
	return &instance->captures[capture - instance->period->captures.items];
}

/* As a Python dictionary. */
static void send_captures(struct lami_rows *rows, const struct instance *instance, bool at_end)
{
	CLEANUP(buffer_deinit) struct buffer text = { 0 };

	buffer_add_char(&text, '{');
	VEC_FOR_EACH(capture, &instance->period->captures) {
		if (capture->is_at_end != at_end)
			continue;
		buffer_add_text(&text, text.size > 1 ? ", " : "");
		add_python_literal(&text, &(struct datum){ DATUM_TEXT, .text = capture->name });
		buffer_add_text(&text, ": ");
		add_python_literal(&text, capture_value(instance, capture));
	}
	buffer_add_char(&text, '}');
	lami_text(rows, "string", buffer_text(&text));
}

/* Gives the captures of the begin or the end, a line at a time, by falling name. */
struct capture_lines {
	const struct instance *instance;
	bool is_at_end;
	const char *last_name;
	struct buffer line;
};

static bool next_capture_line(struct capture_lines *lines)
{
	const struct period_capture *next = NULL;

	VEC_FOR_EACH(capture, &lines->instance->period->captures)
		if (capture->is_at_end == lines->is_at_end &&
		    (!lines->last_name || strcmp(capture->name, lines->last_name) < 0) &&
		    (!next || strcmp(capture->name, next->name) > 0))
			next = capture;
	lines->line.size = 0;
	if (!next)
		return false;
	lines->last_name = next->name;
	buffer_format(&lines->line, "%s = ", next->name);
	add_python_text(&lines->line, capture_value(lines->instance, next));
	return true;
}

static void print_instance(struct lttng_output *output, const struct instance *instance,
			   const char *name)
{
	struct capture_lines begin = { instance, false }, end = { instance, true };
	struct buffer *into = &output->text.pending;

	add_layout(into, "[{}, {}] {>15}",
		   time_word(&output->calendar, instance->begin.time_ns).text,
		   time_word(&output->calendar, instance->end.time_ns).text,
		   microseconds_word((double)instance_duration_ns(instance)).text);
	for (bool is_first = true;; is_first = false) {
		bool has_begin = next_capture_line(&begin), has_end = next_capture_line(&end);

		if (!is_first && !has_begin && !has_end)
			break;
		add_layout(into, is_first ? "{}" CAPTURES_LAYOUT : "{<56}" CAPTURES_LAYOUT, "",
			   is_first ? name : "", buffer_text(&begin.line), buffer_text(&end.line));
	}
	buffer_deinit(&begin.line);
	buffer_deinit(&end.line);
	stream_flush_if_full(&output->text);
}

static void send_times(struct lttng_output *output, const struct instance *instance)
{
	lami_integer(&output->rows, "timestamp",
		     calendar_ns(&output->calendar, instance->begin.time_ns));
	lami_integer(&output->rows, "timestamp",
		     calendar_ns(&output->calendar, instance->end.time_ns));
}

static void put_instances(struct lttng_output *output, const struct lami_class *class,
			  const instance_vec *instances, size_t most)
{
	struct lami_rows *rows = &output->rows;
	bool takes_all = class == &period_log_class && output->options->orders_by_hierarchy;

	if (!output->options->is_mi)
		add_layout(&output->text.pending, "\n{}\n{<20} {<19} {>15}" CAPTURES_LAYOUT,
			   class->title, "Begin", "End", "Duration (us)", "Name", "Begin capture",
			   "End capture");
	VEC_FOR_EACH(each, instances) {
		const struct instance *instance = *each;
		const struct period *period = instance->period;
		const char *name = class == &period_log_class ? period->path : period->name;

		if (!period->is_selected && !takes_all)
			continue;
		if (!most--)
			break;
		if (!output->options->is_mi) {
			print_instance(output, instance, name);
			continue;
		}
		lami_begin_row(rows);
		send_times(output, instance);
		lami_integer(rows, "duration", instance_duration_ns(instance));
		lami_text(rows, "string", name);
		send_captures(rows, instance, false);
		send_captures(rows, instance, true);
	}
	lttng_send(output, class, NULL, rows);
}

void put_period_log(struct lttng_output *output, const struct period_sums *sums)
{
	put_instances(output, &period_log_class,
		      output->options->orders_by_hierarchy ? &sums->by_hierarchy : &sums->by_time,
		      SIZE_MAX);
}

static int compare_longest_first(const void *left, const void *right)
{
	const struct instance *a = *(struct instance *const *)left;
	const struct instance *b = *(struct instance *const *)right;

	return COMPARE(instance_duration_ns(b), instance_duration_ns(a))
		       ?: COMPARE(a->number, b->number);
}

void put_period_top(struct lttng_output *output, struct period_sums *sums)
{
	VEC_SORT(&sums->by_time, compare_longest_first);
	put_instances(output, &period_top_class, &sums->by_time, lttng_limit(output, SIZE_MAX));
	instance_vec_sort(&sums->by_time);
}

static const char *list_captures(const struct instance *instance, struct buffer *text)
{
	VEC_FOR_EACH(capture, &instance->period->captures) {
		buffer_format(text, "%s%s.%s = ", text->size ? ", " : "", instance->period->name,
			      capture->name);
		add_python_text(text, capture_value(instance, capture));
	}
	return text->size ? buffer_text(text) : "None";
}

static void put_aggregate(struct lttng_output *output, const struct period_aggregate *sum)
{
	CLEANUP(buffer_deinit) struct buffer captures = { 0 };
	const struct instance *ancestor = sum->ancestor;
	struct statistics statistics = statistics_of(&sum->durations);

	if (!output->options->is_mi) {
		add_layout(&output->text.pending,
			   "[{}, {}] {>18} {<15} | {<22} {>12} | {>10} {>12} {>12} {>12} {>13} | "
			   "{>12}\n",
			   time_word(&output->calendar, ancestor->begin.time_ns).text,
			   time_word(&output->calendar, ancestor->end.time_ns).text,
			   microseconds_word((double)instance_duration_ns(ancestor)).text,
			   ancestor->period->name, sum->period->path, STATISTICS_WORDS(statistics),
			   microseconds_word((double)sum->durations.sum).text,
			   list_captures(ancestor, &captures));
		stream_flush_if_full(&output->text);
		return;
	}
	lami_begin_row(&output->rows);
	lami_text(&output->rows, "string", ancestor->period->name);
	send_times(output, ancestor);
	lami_text(&output->rows, "string", sum->period->path);
	lami_statistics(&output->rows, statistics);
	lami_integer(&output->rows, "duration", sum->durations.sum);
	lami_text(&output->rows, "string", list_captures(ancestor, &captures));
}

static void put_aggregate_table(struct lttng_output *output, const struct period_sums *sums,
				const struct period_aggregate *rows, size_t count)
{
	const text_list *selected = &output->options->periods->selected_names;
	CLEANUP(buffer_deinit) struct buffer subtitle = { 0 };

	buffer_add_text(&subtitle, "Aggregation of (");
	VEC_FOR_EACH(name, selected)
		buffer_format(&subtitle, "%s%s", name == selected->items ? "" : ", ",
			      period_set_find(sums->set, *name)->name);
	buffer_format(&subtitle, ") by %s", output->options->aggregate_by->name);
	if (count && rows->group)
		buffer_format(&subtitle, ", group: %s",
			      interned_text(&sums->grouper.labels, rows->group));
	if (!output->options->is_mi)
		add_layout(&output->text.pending,
			   "\nAggregated log\n{}\n{>42}{>35} {>37} {>40} {>24}\n"
			   "{<20} {<19} {>18} {<15} | {<22} {>12} | {>10} {>12} {>12} {>13} {>12} "
			   "| {}\n",
			   buffer_text(&subtitle), "Parent", "|", "|", "Durations (us)", "|",
			   "Begin", "End", "Duration (us)", "Name", "Child name", "Count", "Min",
			   "Avg", "Max", "Stdev", "Runtime", "Parent captures");
	for (size_t i = 0; i < count; i++)
		put_aggregate(output, &rows[i]);
	lttng_send(output, &period_aggregate_class, buffer_text(&subtitle), &output->rows);
}

void put_aggregated_log(struct lttng_output *output, struct period_sums *sums)
{
	CLEANUP(aggregate_set_deinit) aggregate_set set = { 0 };

	period_aggregates(sums, &set);
	if (!set.count && !sums->grouper.keys)
		put_aggregate_table(output, sums, NULL, 0);
	for (size_t first = 0, end = 0; first < set.count; first = end) {
		while (end < set.count && set.items[end].group == set.items[first].group)
			end++;
		put_aggregate_table(output, sums, set.items + first, end - first);
	}
}
