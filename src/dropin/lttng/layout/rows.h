/* Reads kblame's tables by the names of their columns, which must exist. */
#pragma once

#include "dropin/lttng/layout/family.h"

/* LTTng shows the kernel's priorities less 100. */
#define LTTNG_PRIORITY(prio) ((prio)-100)

struct record {
	const struct column *columns;
	size_t column_count;
	const struct cell *cells;
};

static inline struct record record_at(const struct table *table, size_t row)
{
	return (struct record){ table->columns.items, table->columns.count, table_row(table, row) };
}

static inline struct record record_of_log(const struct table_spec *log, const struct cell *cells)
{
	return (struct record){ log->columns, log->column_count, cells };
}

struct table *report_table(const struct report *report, const char *name);

struct cell record_cell(struct record record, const char *column);
bool record_knows(struct record record, const char *column);
/* What is unknown gives 0, -1 and NULL. */
uint64_t record_count(struct record record, const char *column);
int64_t record_id(struct record record, const char *column);
const char *record_text(struct record record, const char *column);

/* The column `syscall`, under LTTng's name for it if that is the tracer. */
const char *record_syscall(const struct lttng_output *output, struct record record);

/* An unknown cell is "N/A" in text. */
struct word record_word(struct record record, const char *column);
void lami_record_number(struct lami_rows *rows, struct record record, const char *column);

/* Of durations in ns. Without any they are 0, and stdev is NaN below two. */
struct statistics {
	uint64_t count, min, max;
	double mean, stdev;
};

struct statistics statistics_of(const struct histogram *durations);
struct statistics record_statistics(struct record record, const char *histogram_column);

/* Five arguments of add_layout(): count, minimum, mean, maximum and deviation. */
#define STATISTICS_WORDS(of)                                                                 \
	count_word((of).count).text, microseconds_word((double)(of).min).text,               \
		microseconds_word((of).mean).text, microseconds_word((double)(of).max).text, \
		microseconds_word((of).stdev).text

/* The same five, as cells. */
void lami_statistics(struct lami_rows *rows, struct statistics statistics);

/* "[-2, 20 (3 times)]". The table is cpu_priorities, after priorities_sort(). */
void priorities_sort(struct table *priorities);
const char *priorities_text(const struct table *priorities, uint64_t task, struct buffer *text);

/* The longest rows of a log, by its duration_ns; of equal ones, the first. Zeroed, it is empty. */
struct longest {
	struct table *table;
	uint64_t from_ns;
};

void longest_offer(struct longest *longest, const struct table_spec *log, const struct cell *cells,
		   size_t limit);
/* Sorts the table, which is NULL if nothing was offered, and gives its number of rows. */
size_t longest_finish(struct longest *longest, size_t limit);
