/* Columns that are computed from others in their row. */
#include <assert.h>

#include "base/series.h"
#include "base/table.h"

static struct cell statistic(const struct histogram *histogram, enum column_rule rule)
{
	if (rule == RULE_COUNT_OF)
		return cell_unsigned(histogram->count);
	if (rule == RULE_SUM_OF)
		return cell_unsigned(histogram->sum);
	if (!histogram->count)
		return cell_unknown();

	switch (rule) {
	case RULE_MIN_OF:
		return cell_unsigned(histogram->min);
	case RULE_MEAN_OF:
		return cell_unsigned((histogram->sum + histogram->count / 2) / histogram->count);
	case RULE_P50_OF:
		return cell_unsigned(histogram_percentile(histogram, 50));
	case RULE_P90_OF:
		return cell_unsigned(histogram_percentile(histogram, 90));
	case RULE_P99_OF:
		return cell_unsigned(histogram_percentile(histogram, 99));
	case RULE_MAX_OF:
		return cell_unsigned(histogram->max);
	default:
		if (histogram->count < 2)
			return cell_unknown();
		return cell_unsigned((uint64_t)MIN(histogram_stdev(histogram) + 0.5, 0x1p63));
	}
}

static struct cell derive(const struct column *column, struct cell from, struct cell by)
{
	if (from.type == CELL_HISTOGRAM)
		return statistic(from.histogram, column->rule);
	if (from.type == CELL_VALUE)
		return cell_text(series_shape(from.value));
	if (from.type == CELL_UNKNOWN || by.type == CELL_UNKNOWN)
		return cell_unknown();
	if (column->rule == RULE_DIFFERENCE)
		return cell_signed((int64_t)(from.integer - by.integer));
	if (!by.integer)
		return cell_unknown();
	if (column->unit == UNIT_RATIO || column->unit == UNIT_REAL)
		return cell_real(cell_to_double(from) / cell_to_double(by));
	if (from.type == CELL_REAL)
		return cell_unsigned((uint64_t)MIN(from.real / cell_to_double(by) + 0.5, 0x1p63));
	return cell_unsigned(from.integer / by.integer);
}

static bool is_costly(enum column_rule rule)
{
	return rule == RULE_P50_OF || rule == RULE_P90_OF || rule == RULE_P99_OF ||
	       rule == RULE_STDEV_OF;
}

static void derive_columns(struct table *table, bool all)
{
	for (size_t i = 0; i < table->columns.count; i++) {
		const struct column *column = &table->columns.items[i];

		if (!column_is_derived(column) || (!all && is_costly(column->rule)))
			continue;

		int from = table_find_column(table, column->from);
		int by = table_find_column(table, column->by);
		assert(from >= 0);
		for (size_t row = 0; row < table->row_count; row++) {
			struct cell *cells = table_row(table, row);

			cells[i] = derive(column, cells[from], by < 0 ? cell_unknown() : cells[by]);
		}
	}
}

void table_derive(struct table *table)
{
	derive_columns(table, true);
}

void table_derive_roughly(struct table *table)
{
	derive_columns(table, false);
}
