#include "dropin/lttng/layout/family.h"

void *lttng_window_new(const struct lttng_family *family, struct lttng_output *output)
{
	struct lttng_output **state = memory_new(1, MAX(family->state_size, sizeof(void *)));

	*state = output;
	return state;
}

void lttng_window_free(const struct lttng_family *family, void *state)
{
	if (state && family->deinit)
		family->deinit(state);
	free(state);
}

void lttng_window_report(const struct lttng_family *family, void *state, struct report *report)
{
	struct lttng_output *output = *(struct lttng_output **)state;

	output->begin_ns = report->begin_ns;
	output->end_ns = report->end_ns;
	if (!output->window_count++)
		output->first_begin_ns = report->begin_ns;
	if (!output->options->is_mi)
		add_layout(&output->text.pending, "Timerange: [{}, {}]\n",
			   date_word(&output->calendar, report->begin_ns).text,
			   date_word(&output->calendar, report->end_ns).text);
	VEC_FOR_EACH(table, &report->tables)
		table_derive(*table);
	family->report(state, report);
	stream_flush_if_full(&output->text);
}

void lttng_send(struct lttng_output *output, const struct lami_class *class, const char *subtitle,
		struct lami_rows *rows)
{
	lami_results_add(&output->results, class, subtitle,
			 calendar_ns(&output->calendar, output->begin_ns),
			 calendar_ns(&output->calendar, output->end_ns), rows);
}

struct lami_rows *lttng_summary_row(struct lttng_output *output)
{
	lami_begin_row(&output->summary);
	lami_time_range(&output->summary, calendar_ns(&output->calendar, output->begin_ns),
			calendar_ns(&output->calendar, output->end_ns));
	return &output->summary;
}

struct error *lttng_output_finish(const struct lttng_family *family, struct lttng_output *output)
{
	if (output->window_count > 1 && family->summary) {
		for (const struct lami_class *const *class = family->summarised; *class; class ++)
			lami_results_drop(&output->results, *class);
		output->begin_ns = output->first_begin_ns;
		lttng_send(output, family->summary, NULL, &output->summary);
	}
	if (output->options->is_mi)
		lami_results_print(&output->results, &output->text);
	stream_flush(&output->text);
	return stream_error(&output->text);
}

void lttng_output_deinit(struct lttng_output *output)
{
	stream_deinit(&output->text);
	lami_results_deinit(&output->results);
	lami_rows_deinit(&output->rows);
	lami_rows_deinit(&output->summary);
}
