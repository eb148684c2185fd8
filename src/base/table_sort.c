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

/* In place, one cycle at a time: tables of tasks are most of what a long trace costs in memory. */
static void move_rows(struct table *table, size_t *sources)
{
	size_t row_bytes = table->columns.count * sizeof(struct cell);
	CLEANUP(freep) struct cell *held = memory_new(1, row_bytes);

	for (size_t first = 0; first < table->row_count; first++) {
		size_t at = first;

		if (sources[first] == first)
			continue;
		memcpy(held, table_row(table, first), row_bytes);
		while (sources[at] != first) {
			size_t source = sources[at];

			memcpy(table_row(table, at), table_row(table, source), row_bytes);
			sources[at] = at;
			at = source;
		}
		memcpy(table_row(table, at), held, row_bytes);
		sources[at] = at;
	}
}

void table_sort(struct table *table, const char *order)
{
	if (!order || table->row_count < 2)
		return;

	struct sorting sorting = { .table = table };
	CLEANUP(freep) size_t *rows = memory_new(table->row_count, sizeof(*rows));

	parse_order(&sorting, order);
	for (size_t i = 0; i < table->row_count; i++)
		rows[i] = i;
	qsort_r(rows, table->row_count, sizeof(*rows), compare_rows, &sorting);
	move_rows(table, rows);
	VEC_FREE(&sorting.keys);
}
