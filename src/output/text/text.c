/* Reports for people. */
#include "analysis/period/windows.h"
#include "output/escape.h"
#include "output/text/panels.h"
#include "output/text/text_table.h"

#define HEADING_WIDTH 100

static void print_trace_heading(struct printer *printer)
{
	const struct outcome *outcome = printer->outcome;
	const struct trace_info *info = outcome->info;
	CLEANUP(buffer_deinit) struct buffer line = { 0 };

	add_duration(&line, outcome->end_ns - outcome->begin_ns);
	if (outcome->begin_ns != outcome->trace_begin_ns) {
		buffer_add_text(&line, " from ");
		add_time(&line, &printer->style, outcome->begin_ns);
	}
	if (outcome->cpu_count)
		buffer_format(&line, " on %u CPU%s", outcome->cpu_count,
			      outcome->cpu_count > 1 ? "s" : "");
	buffer_add_text(&line, ", ");
	add_count(&line, outcome->events);
	buffer_add_text(&line, " events read");
	if (outcome->lost_events) {
		buffer_add_text(&line, ", ");
		add_count(&line, outcome->lost_events);
		buffer_add_text(&line, " LOST");
	}
	buffer_add_text(&line, " (");
	add_printable(&line, info->tracer ?: info->format);
	if (info->machine.kernel_release) {
		buffer_add_text(&line, ", Linux ");
		add_printable(&line, info->machine.kernel_release);
	}
	buffer_add_char(&line, ')');
	start_paragraph(printer);
	add_shortened(&printer->out.pending, buffer_text(&line),
		      printer->style.columns ?: HEADING_WIDTH);
	end_line(&printer->out.pending);
	if (!outcome->is_focused)
		return;
	buffer_format(&printer->out.pending, "Tasks: pid %d%s and descendants; %s",
		      info->recording.subject_pids.items[0],
		      info->recording.subject_pids.count > 1 ? ", ..." : "",
		      info->recording.has_subject_only ? "no others were recorded"
						       : "--all-tasks adds the others");
	end_line(&printer->out.pending);
}

static void add_period(struct printer *printer, const struct period_window *window)
{
	static const struct column captures = { .unit = UNIT_FIELDS };
	struct buffer *out = &printer->out.pending;

	buffer_add_text(out, ": ");
	add_duration(out, window->end.time_ns - window->begin.time_ns);
	buffer_format(out, " of %s", *window->period->path ? window->period->path : "a period");
	if (window->tid != NO_TID) {
		buffer_add_text(out, ", begun by ");
		add_printable(out, window->comm ?: "thread");
		buffer_format(out, " %d", window->tid);
	}
	if (window->captures) {
		buffer_add_text(out, ", ");
		add_human_cell(out, &printer->style, &captures, cell_value(window->captures));
	}
}

static void print_window_heading(struct printer *printer)
{
	struct buffer *out = &printer->out.pending;

	start_paragraph(printer);
	add_emphasis(out, &printer->style, EMPHASIS_TITLE);
	buffer_add_text(out, "==== ");
	add_time(out, &printer->style, printer->window_begin_ns);
	buffer_add_text(out, " to ");
	add_time(out, &printer->style, printer->window_end_ns);
	if (printer->outcome->window)
		add_period(printer, printer->outcome->window);
	buffer_add_text(out, " ====");
	add_emphasis(out, &printer->style, EMPHASIS_END);
	end_line(out);
}

static void open_log(struct printer *printer)
{
	if (printer_has_windows(printer))
		print_window_heading(printer);
	start_paragraph(printer);
	print_text_log_row(&printer->out, &printer->style, printer->log, NULL);
}

static void log_row(struct printer *printer, const struct cell *cells)
{
	print_text_log_row(&printer->out, &printer->style, printer->log, cells);
}

static bool has_leading_table(const struct report *report)
{
	VEC_FOR_EACH(table, &report->tables)
		if ((*table)->spec->leads_text)
			return true;
	return false;
}

static void print_tables(struct printer *printer, const struct report *report, bool leading)
{
	VEC_FOR_EACH(each, &report->tables) {
		const struct table *table = *each;
		bool is_empty = table->is_unrecorded ||
				(table->spec->hidden_when_empty && !table->row_count);

		if (table->spec->leads_text != leading || (is_empty && !printer->names_tables))
			continue;
		start_paragraph(printer);
		print_text_table(&printer->out, &printer->style, table);
	}
}

static void report(struct printer *printer, const struct report *report)
{
	if (report->has_no_window)
		return;
	if (!printer->log && printer_has_windows(printer))
		print_window_heading(printer);
	else if (!printer->log && !printer->names_tables &&
		 (printer->plan->is_summary || !has_leading_table(report)))
		print_trace_heading(printer);
	if (printer_draws_panels(printer)) {
		print_panels(printer, report);
		return;
	}
	print_tables(printer, report, true);
	print_tables(printer, report, false);
}

const struct format text_format = { "text", .open_log = open_log, .log_row = log_row,
				    .report = report };
