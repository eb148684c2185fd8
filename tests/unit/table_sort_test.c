#include "unit.h"

#include "base/table.h"

static const struct table_spec spec = {
	"rows",
	"Rows",
	COLUMNS({ "number", "NUMBER", UNIT_ID, RULE_KEY },
		{ "size", "SIZE", UNIT_COUNT, RULE_SUM }),
};

static bool comes_before(const struct cell *a, const struct cell *b)
{
	return a[1].integer > b[1].integer ||
	       (a[1].integer == b[1].integer && a[0].integer < b[0].integer);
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
			TABLE_ADD(table, cell_unsigned(row), cell_unsigned(sizes[row]));
		}
		table_sort_first(table, "size", first);
		for (size_t row = 0; row < rows; row++) {
			const struct cell *cells = table_row(table, row);

			if (row)
				assert_true(
					comes_before(table_row(table, MIN(row, first) - 1), cells));
			assert_int_equal(cells[1].integer, sizes[cells[0].integer]);
			sizes[cells[0].integer] = UINT64_MAX;
		}
	}
}

RUN_TESTS(cmocka_unit_test(first_rows_are_the_largest_and_none_is_lost))
