#include "analysis/timelines/steps.h"
#include "unit.h"

#define BEGIN_NS UINT64_C(5000)
#define LINES 300
#define STEPS 4000

static struct cell cell_of(const struct table *table, size_t row, const char *column)
{
	return table_row(table, row)[table_find_column(table, column)];
}

static void a_span_is_split_at_the_edges_of_steps(void **state)
{
	CLEANUP(table_freep) struct table *table = table_new(&timelines_table);
	CLEANUP(steps_deinit) struct steps steps = { 0 };

	steps_init(&steps, BEGIN_NS, 4);
	steps_add_span(&steps, 0, BEGIN_NS - 700, BEGIN_NS + 2500);
	steps_spread(&steps, 0, BEGIN_NS + 5000, BEGIN_NS + 8000, 30);
	steps_add(&steps, 0, BEGIN_NS + 7999, 1);
	steps_report(&steps, table, "any", STEPS_FLOW, BEGIN_NS + 8000);

	const struct value *amounts = cell_of(table, 0, "amounts").value;
	assert_int_equal(cell_of(table, 0, "step_ns").integer, 2000);
	assert_int_equal(amounts[1].integer, 2000);
	assert_int_equal(amounts[2].integer, 500);
	assert_int_equal(amounts[3].integer, 10);
	assert_int_equal(amounts[4].integer, 21);
	assert_int_equal(amounts[5].type, VALUE_END);
}

static void busy_lines_get_longer_steps_and_keep_their_sum(void **state)
{
	CLEANUP(table_freep) struct table *table = table_new(&timelines_table);
	CLEANUP(steps_deinit) struct steps steps = { 0 };
	uint64_t sum = 0;

	steps_init(&steps, BEGIN_NS, 4096);
	for (uint64_t step = 0; step < STEPS; step++)
		for (size_t line = 0; line < LINES; line++)
			steps_add(&steps, line, BEGIN_NS + step * NS_PER_US, 1);
	assert_true(steps.amount_count < (size_t)LINES * STEPS / 2);
	steps_report(&steps, table, "any", STEPS_FLOW, BEGIN_NS + STEPS * NS_PER_US);
	for (size_t row = 0; row < table->row_count; row++)
		for (const struct value *amount = cell_of(table, row, "amounts").value + 1;
		     amount->type != VALUE_END; amount++)
			sum += amount->integer;
	assert_int_equal(sum, LINES * STEPS);
	assert_int_equal(cell_of(table, table->row_count - 1, "pooled_lines").integer,
			 LINES - (table->row_count - 1));
}

RUN_TESTS(cmocka_unit_test(a_span_is_split_at_the_edges_of_steps),
	  cmocka_unit_test(busy_lines_get_longer_steps_and_keep_their_sum))
