/* Combining rows by each column's rule. */
#include "base/table.h"

static bool cells_equal(struct cell a, struct cell b)
{
	if (a.type == CELL_TEXT && b.type == CELL_TEXT)
		return strcmp(a.text, b.text) == 0;
	return a.type == b.type && a.integer == b.integer;
}

static bool cell_less(struct cell a, struct cell b)
{
	if (a.type == CELL_UNSIGNED && b.type == CELL_UNSIGNED)
		return a.integer < b.integer;
	return cell_to_double(a) < cell_to_double(b);
}

/* Both lists are in rising order. */
static struct cell unite_sets(struct table *table, const char *a, const char *b)
{
	CLEANUP(buffer_deinit) struct buffer united = { 0 };

	while (*a || *b) {
		char *after_a, *after_b;
		long next_a = strtol(a, &after_a, 10), next_b = strtol(b, &after_b, 10);
		long least = !*b || (*a && next_a < next_b) ? next_a : next_b;

		buffer_format(&united, "%s%ld", united.size ? "," : "", least);
		if (*a && next_a == least)
			a = after_a + (*after_a != '\0');
		if (*b && next_b == least)
			b = after_b + (*after_b != '\0');
	}
	return table_own(table, cell_text(buffer_text(&united)));
}

static bool sum_overflows(struct cell a, struct cell b)
{
	if (a.type == CELL_HISTOGRAM)
		return a.histogram->count + b.histogram->count > HISTOGRAM_MOST_VALUES ||
		       a.histogram->sum + b.histogram->sum < a.histogram->sum;
	return a.type == CELL_UNSIGNED && b.type == CELL_UNSIGNED &&
	       a.integer + b.integer < a.integer;
}

static struct cell add_cells(struct cell into, struct cell from)
{
	if (into.type == CELL_UNKNOWN || from.type == CELL_UNKNOWN || sum_overflows(into, from))
		return cell_unknown();
	if (into.type == CELL_HISTOGRAM) {
		histogram_merge((struct histogram *)into.histogram, from.histogram);
	} else if (into.type == CELL_VALUE) {
		struct value *sum = (struct value *)into.value + 1;
		const struct value *part = from.value + 1;

		for (; sum->type != VALUE_END && part->type != VALUE_END; sum++, part++)
			sum->integer += part->integer;
	} else if (into.type == CELL_REAL) {
		into.real += from.real;
	} else {
		into.integer += from.integer;
	}
	return into;
}

static struct cell merge_cells(struct table *table, const struct column *column, struct cell into,
			       struct cell from)
{
	bool unknown = from.type == CELL_UNKNOWN;

	switch (column->rule) {
	case RULE_SUM:
		if (column->is_lower_bound && (into.integer ? unknown : from.integer))
			return unknown ? into : from;
		return add_cells(into, from);
	case RULE_MIN:
		return !unknown && (into.type == CELL_UNKNOWN || cell_less(from, into)) ? from
											: into;
	case RULE_MAX:
		return !unknown && (into.type == CELL_UNKNOWN || cell_less(into, from)) ? from
											: into;
	case RULE_SAME:
		return cell_if(cells_equal(into, from), into);
	case RULE_PEAK:
		return cell_if(!into.integer || !from.integer, add_cells(into, from));
	case RULE_SET:
		if (unknown)
			return into;
		return unite_sets(table, into.type == CELL_TEXT ? into.text : "", from.text);
	default:
		return into;
	}
}

void table_add_key(struct buffer *into, const struct table *table, const struct cell *row)
{
	for (size_t i = 0; i < table->columns.count; i++) {
		if (table->columns.items[i].rule != RULE_KEY)
			continue;
		buffer_add_char(into, (char)row[i].type);
		if (row[i].type == CELL_TEXT)
			buffer_add(into, row[i].text, strlen(row[i].text) + 1);
		else if (row[i].type != CELL_UNKNOWN)
			buffer_add(into, &row[i].integer, sizeof(row[i].integer));
	}
}

static size_t row_for_key(struct table_merger *merger, const struct cell *row)
{
	merger->key.size = 0;
	table_add_key(&merger->key, merger->table, row);
	return intern_bytes(&merger->keys, buffer_text(&merger->key), merger->key.size) - 1;
}

void table_merger_add(struct table_merger *merger, const struct cell *row)
{
	struct table *table = merger->table;
	size_t found = row_for_key(merger, row);

	if (found == table->row_count) {
		struct cell *added = table_add_unknown_row(table);

		for (size_t i = 0; i < table->columns.count; i++)
			added[i] = table_own(table, row[i]);
		return;
	}

	struct cell *cells = table_row(table, found);
	for (size_t i = 0; i < table->columns.count; i++)
		cells[i] = merge_cells(table, &table->columns.items[i], cells[i], row[i]);
}

struct table *table_merger_finish(struct table_merger *merger)
{
	intern_pool_deinit(&merger->keys);
	buffer_deinit(&merger->key);
	return TAKE(merger->table);
}

void table_merge_equal_rows(struct table **table)
{
	struct table_merger merger = { .table = table_new_like(*table) };

	for (size_t row = 0; row < (*table)->row_count; row++)
		table_merger_add(&merger, table_row(*table, row));
	table_free(*table);
	*table = table_merger_finish(&merger);
}
