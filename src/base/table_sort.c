#include "base/table.h"
#include "base/text.h"

struct sort_key {
	size_t column;
	int direction;
};

struct sorting {
	const struct table *table;
	VEC(struct sort_key) keys;
};

static int compare_known(struct cell a, struct cell b)
{
	if (a.type == CELL_TEXT && b.type == CELL_TEXT)
		return strcmp(a.text, b.text);
	if (a.type == CELL_UNSIGNED && b.type == CELL_UNSIGNED)
		return COMPARE(a.integer, b.integer);
	return COMPARE(cell_to_double(a), cell_to_double(b));
}

static int compare_rows(const void *left, const void *right, void *context)
{
	const struct sorting *sorting = context;
	size_t left_row = *(const size_t *)left, right_row = *(const size_t *)right;

	VEC_FOR_EACH(key, &sorting->keys) {
		struct cell a = table_row(sorting->table, left_row)[key->column];
		struct cell b = table_row(sorting->table, right_row)[key->column];
		int order = COMPARE(a.type == CELL_UNKNOWN, b.type == CELL_UNKNOWN);

		if (!order)
			order = compare_known(a, b) * key->direction;
		if (order)
			return order;
	}
	return COMPARE(left_row, right_row);
}

static void parse_order(struct sorting *sorting, const char *order)
{
	CLEANUP(text_list_deinit) text_list names = { 0 };

	text_split(order, ',', &names);
	VEC_FOR_EACH(name, &names) {
		int direction = (**name == '+') - (**name == '-');
		int column = table_find_column(sorting->table, *name + (direction != 0));

		if (column < 0)
			continue;
		if (!direction)
			direction =
				sorting->table->columns.items[column].unit < UNIT_COUNT ? 1 : -1;
		VEC_PUSH(&sorting->keys, (struct sort_key){ (size_t)column, direction });
	}
}

void table_sort(struct table *table, const char *order)
{
	if (!order || table->row_count < 2)
		return;

	struct sorting sorting = { .table = table };
	size_t width = table->columns.count;
	CLEANUP(freep) size_t *rows = memory_new(table->row_count, sizeof(*rows));
	struct cell *sorted = memory_new(table->cells.count, sizeof(*sorted));

	parse_order(&sorting, order);
	for (size_t i = 0; i < table->row_count; i++)
		rows[i] = i;
	qsort_r(rows, table->row_count, sizeof(*rows), compare_rows, &sorting);
	for (size_t i = 0; i < table->row_count; i++)
		memcpy(sorted + i * width, table_row(table, rows[i]), width * sizeof(*sorted));
	free(table->cells.items);
	table->cells.items = sorted;
	table->cells.capacity = table->cells.count;
	VEC_FREE(&sorting.keys);
}
