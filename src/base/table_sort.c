#include "base/table.h"
#include "base/text.h"

#define MOST_ROWS_TO_SELECT 32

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

/* Row i becomes what row from[i] was. Each cycle of moves goes through one spare row. */
static void move_rows(struct table *table, size_t *from)
{
	size_t row_bytes = table->columns.count * sizeof(struct cell);
	CLEANUP(freep) void *spare = memory_new(1, row_bytes);

	for (size_t first = 0; first < table->row_count; first++) {
		size_t at = first;

		if (from[first] == first)
			continue;
		memcpy(spare, table_row(table, first), row_bytes);
		for (size_t next; (next = from[at]) != first; at = next) {
			memcpy(table_row(table, at), table_row(table, next), row_bytes);
			from[at] = at;
		}
		memcpy(table_row(table, at), spare, row_bytes);
		from[at] = at;
	}
}

/* Puts the `count` first in order at the start, by insertion. */
static void select_first(size_t *rows, size_t count, struct sorting *sorting)
{
	for (size_t i = 1; i < sorting->table->row_count; i++) {
		size_t row = rows[i], at = MIN(i, count);

		if (compare_rows(&row, &rows[at - 1], sorting) > 0)
			continue;
		rows[i] = rows[--at];
		for (; at && compare_rows(&row, &rows[at - 1], sorting) < 0; at--)
			rows[at] = rows[at - 1];
		rows[at] = row;
	}
}

void table_sort_first(struct table *table, const char *order, size_t count)
{
	if (!order || table->row_count < 2 || !count)
		return;

	struct sorting sorting = { .table = table };
	CLEANUP(freep) size_t *rows = memory_new(table->row_count, sizeof(*rows));

	parse_order(&sorting, order);
	for (size_t i = 0; i < table->row_count; i++)
		rows[i] = i;
	if (count <= MOST_ROWS_TO_SELECT)
		select_first(rows, count, &sorting);
	else
		qsort_r(rows, table->row_count, sizeof(*rows), compare_rows, &sorting);
	move_rows(table, rows);
	VEC_FREE(&sorting.keys);
}

void table_sort(struct table *table, const char *order)
{
	table_sort_first(table, order, SIZE_MAX);
}
