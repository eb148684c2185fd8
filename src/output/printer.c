#include "output/printer.h"

#include "analysis/period/windows.h"
#include "base/text.h"
#include "query/arrange.h"
#include "query/findings.h"

const struct format *format_named(const char *name)
{
	static const struct format *const formats[] = { &text_format,  &json_format,
							&jsonl_format, &csv_format,
							&lami_format,  &openmetrics_format };

	for (size_t i = 0; i < ARRAY_SIZE(formats); i++)
		if (text_equal(formats[i]->name, name))
			return formats[i];
	return NULL;
}

void printer_deinit(struct printer *printer)
{
	stream_deinit(&printer->out);
	lami_results_deinit(&printer->lami);
	lami_rows_deinit(&printer->lami_log);
}

void start_paragraph(struct printer *printer)
{
	if (printer->has_output)
		buffer_add_char(&printer->out.pending, '\n');
	printer->has_output = true;
}

const struct column period_window_columns[PERIOD_CELL_COUNT] = {
	{ "period", NULL, UNIT_TEXT },
	{ "period_instance", NULL, UNIT_ID },
	{ "period_tid", NULL, UNIT_ID },
	{ "period_captures", NULL, UNIT_FIELDS },
};

size_t printer_period_cells(const struct printer *printer, struct cell ret[PERIOD_CELL_COUNT])
{
	const struct period_window *window = printer->outcome->window;

	if (!window)
		return 0;
	ret[0] = cell_text(window->period->path);
	ret[1] = cell_unsigned(window->number);
	ret[2] = cell_id(window->tid);
	ret[3] = cell_value(window->captures);
	return PERIOD_CELL_COUNT;
}

void printer_open_window(struct printer *printer, uint64_t begin_ns, uint64_t end_ns)
{
	printer->style.origin_ns = printer->outcome->trace_begin_ns;
	printer->window_begin_ns = begin_ns;
	printer->window_end_ns = end_ns;
	printer->log_rows = printer->log_rows_left_out = 0;
	printer->log_is_open = false;
}

static void open_log(struct printer *printer)
{
	if (printer->log && !printer->log_is_open)
		printer->format->open_log(printer);
	printer->log_is_open = printer->log;
}

void printer_log_row(struct printer *printer, const struct cell *cells)
{
	if (printer->limit && printer->log_rows == printer->limit) {
		printer->log_rows_left_out++;
		return;
	}
	open_log(printer);
	printer->format->log_row(printer, cells);
	printer->log_rows++;
	stream_flush_if_full(&printer->out);
}

static size_t limit_for(const struct printer *printer, const struct table *table)
{
	if (printer_draws_panels(printer))
		return 0;
	if (printer->has_limit)
		return printer->limit;
	return printer->format == &text_format && table->spec->shape == SHAPE_ROWS
		       ? table->spec->text_rows ?: USUAL_TEXT_ROWS
		       : 0;
}

static void add_findings(const struct printer *printer, struct report *report)
{
	size_t kept = 0;

	VEC_FOR_EACH(table, &report->tables)
		table_derive_roughly(*table);

	struct table *findings = findings_from(report, printer->outcome);
	VEC_ADD(&report->tables);
	memmove(report->tables.items + 1, report->tables.items,
		(report->tables.count - 1) * sizeof(struct table *));
	report->tables.items[0] = findings;
	VEC_FOR_EACH(table, &report->tables) {
		if (!printer->names_tables ||
		    text_list_has(printer->only_tables, (*table)->spec->name))
			report->tables.items[kept++] = *table;
		else
			table_free(*table);
	}
	report->tables.count = kept;
}

struct error *printer_report(struct printer *printer, struct report *report)
{
	printer->window_end_ns = report->end_ns;
	if (printer->plan->wants_findings && !report->has_no_window)
		add_findings(printer, report);
	VEC_FOR_EACH(table, &report->tables) {
		/* A box ranks its rows itself, and shows no percentile of them. */
		if (printer_draws_panels(printer) && (*table)->spec->shape == SHAPE_ROWS &&
		    !(printer->order && *printer->order))
			table_derive_roughly(*table);
		else
			table_arrange(*table, printer->order, limit_for(printer, *table));
	}
	if (!report->has_no_window)
		open_log(printer);
	printer->format->report(printer, report);
	printer->windows_done++;
	if (report->is_last)
		stream_flush(&printer->out);
	stream_flush_if_full(&printer->out);
	return stream_error(&printer->out);
}
