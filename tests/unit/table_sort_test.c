#include "unit.h"

#include "base/table.h"

ROW_TYPE(sized_row, (number, "NUMBER", UNIT_ID, RULE_KEY), (size, "SIZE", UNIT_COUNT, RULE_SUM));
static const struct table_spec spec = { "rows", "Rows", ROWS_OF(sized_row) };

static bool comes_before(const struct sized_row *a, const struct sized_row *b)
{
	return a->size.integer > b->size.integer ||
	       (a->size.integer == b->size.integer && a->number.integer < b->number.integer);
}

static void first_rows_are_the_largest_and_none_is_lost(void **unused)
{
	for (uint64_t seed = 0; seed < 500; seed++) {
		CLEANUP(table_freep) struct table *table = table_new(&spec);
		uint64_t random = seed, sizes[100];
		size_t rows = next_random(&random) % ARRAY_SIZE(sizes);
		size_t first = 1 + next_random(&random) % 50;

		for (size_t row = 0; row < rows; row++) {
			sizes[row] = next_random(&random) % 20;
			TABLE_ADD(table, sized_row, .number = cell_unsigned(row),
				  .size = cell_unsigned(sizes[row]));
		}
		table_sort_first(table, COLUMN(size), first);
		for (size_t row = 0; row < rows; row++) {
			const struct sized_row *cells = TABLE_ROW(table, sized_row, row);

			if (row)
				assert_true(comes_before(
					TABLE_ROW(table, sized_row, MIN(row, first) - 1), cells));
			assert_int_equal(cells->size.integer, sizes[cells->number.integer]);
			sizes[cells->number.integer] = UINT64_MAX;
		}
	}
}

RUN_TESTS(cmocka_unit_test(first_rows_are_the_largest_and_none_is_lost))
