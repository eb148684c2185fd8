/*
 * Medians, not means: one very bad host would drag a mean and a standard deviation along, and hide
 * both itself and the second worst.
 */
#include "query/outliers.h"

#include <math.h>

#include "query/amounts.h"
#include "query/portable.h"

#define LEAST_FACTOR 1.5
/* 3.5 standard deviations of a normal distribution, in median absolute deviations. */
#define LEAST_DEVIATIONS (3.5 * 1.4826)

/* clang-format off */
ROW_TYPE(outlier_row,
	(host, "HOST", UNIT_TEXT, RULE_KEY, LEVEL_TEXT),
	(measure, "MEASURE", UNIT_TEXT, RULE_KEY, LEVEL_TEXT),
	AMOUNT_COLUMN(value, "VALUE"), AMOUNT_COLUMN(median, "MEDIAN"), UNIT_COLUMNS,
	(factor, "FACTOR", UNIT_REAL, RULE_SAME, LEVEL_TEXT),
	(hosts, "OF HOSTS", UNIT_COUNT, RULE_SAME, LEVEL_TEXT),
	(score, "SCORE", UNIT_REAL, RULE_SAME, LEVEL_WIDE));
const struct table_spec outliers_table = {
	"outliers", "Outlying hosts", ROWS_OF(outlier_row), .order = COLUMNS(score),
	.leads_text = true,
};
/* clang-format on */

static int compare_reals(const void *a, const void *b)
{
	return COMPARE(*(const double *)a, *(const double *)b);
}

/* The lower of two middle values, so that of two hosts the one that has more stands out. */
static double median_of(double *values, size_t count)
{
	qsort(values, count, sizeof(*values), compare_reals);
	return values[(count - 1) / 2];
}

static struct cell figure_of(const struct table *hosts, size_t row, int at)
{
	const struct cell *cells = table_row(hosts, row);

	if (!column_adds_up(&hosts->columns.items[at]))
		return cells[at];
	return cell_per_second(cells[at], TABLE_ROW(hosts, host_row, row)->duration_ns.integer);
}

/* Results that were saved before memory could be unconfirmed have only the whole. */
static int column_of(const struct table *hosts, const struct column *figure)
{
	int at = table_find_column(hosts, figure->name);
	int confirmed_at = table_find_column(hosts, figure->confirmed);
	bool differs = false;

	for (size_t row = 0; confirmed_at >= 0 && row < hosts->row_count; row++) {
		const struct cell *cells = table_row(hosts, row);

		if (cells[at].type != CELL_UNKNOWN && cells[confirmed_at].type == CELL_UNKNOWN)
			return at;
		differs |= cells[at].integer != cells[confirmed_at].integer;
	}
	return differs ? confirmed_at : at;
}

static void add_outliers(struct table *outliers, const struct table *hosts,
			 const struct column *figure)
{
	int at = column_of(hosts, figure);
	const struct column *column = &hosts->columns.items[at];
	bool is_rate = column_adds_up(column);
	CLEANUP(freep) char *measure = memory_format("%s%s", column->name, is_rate ? "/s" : "");
	CLEANUP(freep) double *values = memory_new(hosts->row_count, sizeof(*values));
	size_t count = 0;

	for (size_t row = 0; row < hosts->row_count; row++)
		if (figure_of(hosts, row, at).type != CELL_UNKNOWN)
			values[count++] = cell_to_double(figure_of(hosts, row, at));
	if (count < 2)
		return;

	double median = median_of(values, count);
	for (size_t i = 0; i < count; i++)
		values[i] = fabs(values[i] - median);

	double usual = MAX(figure->least_outlying, LEAST_DEVIATIONS * median_of(values, count));
	for (size_t row = 0; row < hosts->row_count; row++) {
		struct cell cell = figure_of(hosts, row, at);
		double value = cell_to_double(cell), distance = fabs(value - median);

		if (cell.type == CELL_UNKNOWN || distance < usual ||
		    MAX(value, median) < LEAST_FACTOR * MIN(value, median))
			continue;
		TABLE_ADD(outliers, outlier_row, .host = TABLE_ROW(hosts, host_row, row)->host,
			  .measure = cell_text(measure), .value = cell,
			  .median = cell.type == CELL_REAL || median >= 0x1p64
					    ? cell_real(median)
					    : cell_unsigned((uint64_t)median),
			  UNIT_CELLS(column->unit, is_rate),
			  .factor = median > 0 ? cell_real(value / median) : cell_unknown(),
			  .hosts = cell_unsigned(count), .score = cell_real(distance / usual));
	}
}

struct table *find_outliers(const struct result *fleet)
{
	struct table *outliers = table_new(&outliers_table);
	const struct table *hosts = result_find(fleet, &hosts_table)->table;

	VEC_FOR_EACH(figure, &hosts->columns)
		if (figure->least_outlying > 0)
			add_outliers(outliers, hosts, figure);
	return outliers;
}
