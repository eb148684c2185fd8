#include "dropin/lttng/layout/rows.h"

#include <assert.h>
#include <inttypes.h>
#include <math.h>

#include "base/text.h"

struct table *report_table(const struct report *report, const char *name)
{
	struct table *table = report_find(report, name);

	assert(table);
	return table;
}

struct cell record_cell(struct record record, const char *column)
{
	for (size_t at = 0; at < record.column_count; at++)
		if (*record.columns[at].name == *column &&
		    text_equal(record.columns[at].name, column))
			return record.cells[at];
	abort();
}

bool record_knows(struct record record, const char *column)
{
	return record_cell(record, column).type != CELL_UNKNOWN;
}

uint64_t record_count(struct record record, const char *column)
{
	struct cell cell = record_cell(record, column);

	return cell.type == CELL_UNKNOWN ? 0 : cell.integer;
}

int64_t record_id(struct record record, const char *column)
{
	struct cell cell = record_cell(record, column);

	return cell.type == CELL_UNKNOWN ? -1 : (int64_t)cell.integer;
}

const char *record_text(struct record record, const char *column)
{
	struct cell cell = record_cell(record, column);

	return cell.type == CELL_TEXT ? cell.text : NULL;
}

const char *record_syscall(const struct lttng_output *output, struct record record)
{
	/* LTTng goes by the kernel's functions. A 32-bit kernel has the plain names too. */
	static const char *const names[][2] = {
		{ "stat", "newstat" },	 { "lstat", "newlstat" }, { "fstat", "newfstat" },
		{ "uname", "newuname" }, { "umount2", "umount" }, { "sendfile", "sendfile64" },
	};
	const struct trace_info *info = output->info;
	const char *name = record_text(record, "syscall");

	if (!name || !info->dialect.lttng_version || info->machine.arch == ARCH_I386 ||
	    info->machine.arch == ARCH_ARM)
		return name;
	for (size_t i = 0; i < ARRAY_SIZE(names); i++)
		if (text_equal(name, names[i][0]))
			return names[i][1];
	return name;
}

struct word record_word(struct record record, const char *column)
{
	return record_knows(record, column) ? count_word(record_count(record, column))
					    : id_word(-1);
}

void lami_record_number(struct lami_rows *rows, struct record record, const char *column)
{
	if (record_knows(record, column))
		lami_integer(rows, "number", record_count(record, column));
	else
		lami_unknown(rows);
}

struct statistics statistics_of(const struct histogram *durations)
{
	if (!durations || !durations->count)
		return (struct statistics){ .stdev = NAN };
	return (struct statistics){ durations->count, durations->min, durations->max,
				    (double)durations->sum / (double)durations->count,
				    durations->count > 1 ? histogram_stdev(durations) : NAN };
}

struct statistics record_statistics(struct record record, const char *histogram_column)
{
	struct cell cell = record_cell(record, histogram_column);

	return statistics_of(cell.type == CELL_HISTOGRAM ? cell.histogram : NULL);
}

void lami_statistics(struct lami_rows *rows, struct statistics statistics)
{
	lami_integer(rows, "number", statistics.count);
	lami_integer(rows, "duration", statistics.min);
	lami_real(rows, "duration", statistics.mean);
	lami_integer(rows, "duration", statistics.max);
	lami_real(rows, "duration", statistics.stdev);
}

void priorities_sort(struct table *priorities)
{
	table_sort(priorities, "+task,+prio");
}

const char *priorities_text(const struct table *priorities, uint64_t task, struct buffer *text)
{
	size_t first = 0;

	for (size_t end = priorities->row_count; first < end;) {
		size_t middle = first + (end - first) / 2;

		if (table_row(priorities, middle)[TASK_AT].integer < task)
			first = middle + 1;
		else
			end = middle;
	}
	text->size = 0;
	buffer_add_char(text, '[');
	for (size_t row = first;
	     row < priorities->row_count && table_row(priorities, row)[TASK_AT].integer == task;
	     row++) {
		struct record adoption = record_at(priorities, row);

		buffer_format(text, "%s%" PRId64, row == first ? "" : ", ",
			      LTTNG_PRIORITY(record_id(adoption, "prio")));
		if (record_count(adoption, "times") > 1)
			buffer_format(text, " (%" PRIu64 " times)",
				      record_count(adoption, "times"));
	}
	buffer_add_char(text, ']');
	return buffer_text(text);
}

size_t longest_finish(struct longest *longest, size_t limit)
{
	if (!longest->table)
		return 0;
	table_sort(longest->table, "-duration_ns");
	if (limit && longest->table->row_count > limit) {
		/* A copy, which frees the texts of the others. */
		CLEANUP(table_freep) struct table *all = longest->table;

		longest->table = table_new(all->spec);
		for (size_t row = 0; row < limit; row++)
			table_add_row(longest->table, table_row(all, row), all->columns.count);
		longest->from_ns = record_count(record_at(all, limit - 1), "duration_ns");
	}
	return longest->table->row_count;
}

void longest_offer(struct longest *longest, const struct table_spec *log, const struct cell *cells,
		   size_t limit)
{
	if (record_count(record_of_log(log, cells), "duration_ns") < longest->from_ns)
		return;
	if (!longest->table)
		longest->table = table_new(log);
	table_add_row(longest->table, cells, log->column_count);
	if (limit && longest->table->row_count / 2 > limit)
		longest_finish(longest, limit);
}
