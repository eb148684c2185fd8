/*
 * Prints reports in one of the formats. For each window it gets the rows of at most one log as they
 * happen, and then the other tables, which it derives, sorts and cuts in place. A format knows no
 * analysis: it goes by what columns and specs declare. The printer owns what is yet to be written,
 * and borrows the plan and the outcome.
 */
#pragma once

#include "analysis/engine/analysis.h"
#include "output/json/lami.h"
#include "output/text/human.h"

#define USUAL_TEXT_ROWS 10
/* As a table's rows_left_out: there are more, but nobody knows how many. */
#define UNCOUNTED_ROWS SIZE_MAX

struct printer;

struct format {
	const char *name;
	bool has_one_table;
	bool carries_warnings;
	void (*open_log)(struct printer *printer);
	void (*log_row)(struct printer *printer, const struct cell *cells);
	/* Also ends the log, and after the last report, the output. */
	void (*report)(struct printer *printer, const struct report *report);
};

extern const struct format text_format, json_format, jsonl_format, csv_format, lami_format,
	openmetrics_format;

struct printer {
	/* Set by the caller. */
	const struct format *format;
	struct stream out;
	struct style style;
	const struct plan *plan;
	const struct outcome *outcome;
	const struct table_spec *log; /* or NULL */
	const char *order;	      /* --sort, or NULL */
	bool has_limit;
	size_t limit;		      /* 0 is none */
	const text_list *only_tables; /* if findings need more tables than are to be shown */
	bool names_tables;	      /* the user chose them by name */

	uint64_t window_begin_ns, window_end_ns;
	size_t windows_done;
	size_t log_rows, log_rows_left_out;
	bool log_is_open, has_output;
	lami_results lami;
	struct lami_rows lami_log;
};

void printer_deinit(struct printer *printer);

/* NULL if there is none of that name. */
const struct format *format_named(const char *name);

void printer_open_window(struct printer *printer, uint64_t begin_ns, uint64_t end_ns);
void printer_log_row(struct printer *printer, const struct cell *cells);
/* Sorts and limits the tables, and prints them. */
struct error *printer_report(struct printer *printer, struct report *report);

static inline bool printer_has_windows(const struct printer *printer)
{
	return window_is_cut_up(&printer->outcome->asked);
}

static inline bool printer_draws_panels(const struct printer *printer)
{
	return printer->format == &text_format && printer->plan->is_summary &&
	       !printer->names_tables && !printer->style.wide;
}

/* What tells one period's window from the others. There are no cells without periods. */
#define PERIOD_CELL_COUNT 4
extern const struct column period_window_columns[PERIOD_CELL_COUNT];
size_t printer_period_cells(const struct printer *printer, struct cell ret[PERIOD_CELL_COUNT]);

/* For text: a blank line, unless nothing came before. */
void start_paragraph(struct printer *printer);
