#include "cli/screen/listing.h"

#include "base/text.h"
#include "query/arrange.h"

#define FIRST_LOSS CELL_NUMBER(top_row, cpu_wait_ns)
#define LAST_LOSS CELL_NUMBER(top_row, steal_ns)

void listing_deinit(struct listing *listing)
{
	buffer_deinit(&listing->search);
	buffer_deinit(&listing->selected_key);
	VEC_FREE(&listing->rows);
}

void listing_add_name(const struct listing *listing, const struct top_row *row, struct buffer *into)
{
	struct cell id = row->tid.type ? row->tid : row->pid;
	struct cell name = listing->by && listing->by->is_cgroup
				   ? ((const struct cell *)
					      row)[table_find_column(listing->table, COLUMN(name))]
				   : row->comm;

	buffer_add_text(into, cell_to_text(name) ?: "[unknown]");
	if (id.type)
		buffer_format(into, " %d", (int)id.integer);
}

bool listing_is_same(const struct top_row *row, const struct task_row *other)
{
	return row->task.type
		       ? row->task.integer == other->task.integer
		       : text_equal(cell_to_text(row->comm) ?: "", cell_to_text(other->comm) ?: "");
}

/* It outlasts a change of name, and of the run that numbers the tasks. */
static void add_key(const struct top_row *row, struct buffer *into)
{
	struct cell id = row->tid.type ? row->tid : row->pid;

	into->size = 0;
	if (id.type)
		buffer_format(into, "%d", (int)id.integer);
	else
		buffer_format(into, ":%s", cell_to_text(row->comm) ?: cell_to_text(row->cgroup) ?: "");
}

static bool matches_search(struct listing *listing, const struct top_row *row)
{
	CLEANUP(buffer_deinit) struct buffer text = { 0 };

	if (!listing->search.size)
		return true;
	listing_add_name(listing, row, &text);
	buffer_format(&text, "\n%s\n%s", cell_to_text(row->cgroup) ?: "",
		      cell_to_text(row->explanation) ?: "");
	return strcasestr(buffer_text(&text), buffer_text(&listing->search));
}

bool listing_shows_loss(const struct listing *listing, size_t column)
{
	return column >= FIRST_LOSS && column <= LAST_LOSS &&
	       (column == FIRST_LOSS || listing->lasting_columns >> column & 1);
}

void listing_arrange(struct listing *listing, struct report *report)
{
	CLEANUP(buffer_deinit) struct buffer key = { 0 };

	listing->report = report;
	listing->table = report ? report_find(report, &top_table) : NULL;
	listing->rows.count = 0;
	if (listing->table)
		table_arrange(listing->table, listing->order, 0);
	TABLE_FOR_EACH(top_row, row, listing->table) {
		for (size_t at = FIRST_LOSS; at <= LAST_LOSS; at++)
			listing->lasting_columns |=
				(uint64_t)(cell_to_double(((const struct cell *)row)[at]) > 0)
				<< at;
		if (!matches_search(listing, row))
			continue;
		add_key(row, &key);
		if (text_equal(buffer_text(&key), buffer_text(&listing->selected_key)))
			listing->selected = listing->rows.count;
		VEC_PUSH(&listing->rows, row);
	}
	listing->selected = listing->selected_key.size && listing->rows.count
				    ? MIN(listing->selected, listing->rows.count - 1)
				    : 0;
}

const struct top_row *listing_selection(const struct listing *listing)
{
	return listing->rows.count ? listing->rows.items[listing->selected] : NULL;
}

void listing_move(struct listing *listing, long rows)
{
	if (!listing->rows.count)
		return;
	listing->selected =
		(size_t)MIN(MAX((long)listing->selected + rows, 0), (long)listing->rows.count - 1);
	add_key(listing_selection(listing), &listing->selected_key);
}

void listing_next_grouping(struct listing *listing)
{
	const char *name = listing->by ? listing->by->name : "thread";

	listing->by = grouping_named(text_equal(name, "process")  ? "cgroup"
				     : text_equal(name, "cgroup") ? "comm"
				     : text_equal(name, "comm")	  ? "thread"
								  : "process");
	listing->selected_key.size = 0;
}

void listing_next_order(struct listing *listing, int step)
{
	const char *orders[ARRAY_SIZE(top_row_columns)] = { NULL, COLUMN(cpu_ns), COLUMN(lost_ns) };
	size_t count = 3, now = 0;

	for (size_t at = FIRST_LOSS; at <= LAST_LOSS; at++)
		if (listing_shows_loss(listing, at))
			orders[count++] = top_row_columns[at].name;
	orders[count++] = listing->by && listing->by->is_cgroup ? COLUMN(name) : COLUMN(comm);
	for (size_t at = 1; at < count; at++)
		now = listing->order && text_equal(listing->order, orders[at]) ? at : now;
	listing->order = orders[(now + count + (size_t)step) % count];
	listing->selected_key.size = 0;
}
