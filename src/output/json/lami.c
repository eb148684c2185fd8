#include "output/json/lami.h"

#include <inttypes.h>
#include <math.h>

#include "base/text.h"
#include "config.h"
#include "output/escape.h"

static void add_member(struct buffer *into, const char *name, const char *text)
{
	buffer_add_text(into, ", \"");
	buffer_add_text(into, name);
	buffer_add_text(into, "\": ");
	add_json_string(into, text);
}

static void add_class(struct buffer *into, const struct lami_class *class)
{
	buffer_add_text(into, "{\"title\": ");
	add_json_string(into, class->title);
	buffer_add_text(into, ", \"column-descriptions\": [");
	for (const struct lami_column *column = class->columns; column->title; column++) {
		buffer_add_text(into, column == class->columns ? "{\"title\": " : ", {\"title\": ");
		add_json_string(into, column->title);
		add_member(into, "class", column->kind);
		if (column->unit)
			add_member(into, "unit", column->unit);
		buffer_add_char(into, '}');
	}
	buffer_add_text(into, "]}");
}

void lami_add_metadata(struct buffer *into, const struct lami_metadata *metadata)
{
	CLEANUP(text_list_deinit) text_list version = { 0 }, tags = { 0 };

	text_split(KBLAME_VERSION, '.', &version);
	text_split(metadata->tags, ' ', &tags);
	buffer_format(into,
		      "{\"mi-version\": {\"major\": 1, \"minor\": 0}, \"version\": {\"major\": %s, "
		      "\"minor\": %s, \"patch\": %s, \"extra\": \"\"}",
		      version.items[0], version.items[1], version.items[2]);
	add_member(into, "title", metadata->title);
	add_member(into, "description", metadata->description);
	buffer_add_text(into, ", \"authors\": [\"kblame\"], \"tags\": [");
	VEC_FOR_EACH(tag, &tags)
		buffer_format(into, "%s\"%s\"", tag == tags.items ? "" : ", ", *tag);
	buffer_add_text(into, "], \"table-classes\": {");
	for (const struct lami_class *const *class = metadata->classes; *class; class ++) {
		buffer_format(into, "%s\"%s\": ", class == metadata->classes ? "" : ", ",
			      (*class)->name);
		add_class(into, *class);
	}
	buffer_add_text(into, "}}\n");
}

void lami_add_error(struct buffer *into, const char *message)
{
	buffer_add_text(into, "{\"error-message\": ");
	add_json_string(into, message);
	buffer_add_text(into, "}\n");
}

void lami_rows_deinit(struct lami_rows *rows)
{
	backlog_deinit(&rows->text);
	*rows = (struct lami_rows){ 0 };
}

void lami_begin_row(struct lami_rows *rows)
{
	backlog_spill_if_large(&rows->text);
	buffer_add_text(&rows->text.held.pending, rows->count++ ? "], [" : "[");
	rows->row_has_cells = false;
}

static struct buffer *next_cell(struct lami_rows *rows)
{
	if (rows->row_has_cells)
		buffer_add_text(&rows->text.held.pending, ", ");
	rows->row_has_cells = true;
	return &rows->text.held.pending;
}

/* The caller adds the value of `member`, if there is one, and closes the object. */
static struct buffer *open_cell(struct lami_rows *rows, const char *kind, const char *member)
{
	struct buffer *into = next_cell(rows);

	buffer_add_text(into, "{\"class\": \"");
	buffer_add_text(into, kind);
	buffer_add_char(into, '"');
	if (member) {
		buffer_add_text(into, ", \"");
		buffer_add_text(into, member);
		buffer_add_text(into, "\": ");
	}
	return into;
}

void lami_unknown(struct lami_rows *rows)
{
	buffer_add_char(open_cell(rows, "unknown", NULL), '}');
}

void lami_not_applicable(struct lami_rows *rows)
{
	buffer_add_text(next_cell(rows), "null");
}

static void add_integer_cell(struct lami_rows *rows, const char *kind, const char *member,
			     uint64_t value)
{
	struct buffer *into = open_cell(rows, kind, member);

	buffer_add_unsigned(into, value);
	buffer_add_char(into, '}');
}

/* Trace Compass reads signed 64-bit integers. */
void lami_integer(struct lami_rows *rows, const char *kind, uint64_t value)
{
	if (value > INT64_MAX && !text_equal(kind, "number"))
		lami_unknown(rows);
	else
		add_integer_cell(rows, kind, "value", value);
}

void lami_signed(struct lami_rows *rows, int64_t number)
{
	struct buffer *into = open_cell(rows, "number", "value");

	buffer_add_signed(into, number);
	buffer_add_char(into, '}');
}

void lami_real(struct lami_rows *rows, const char *kind, double value)
{
	if (isfinite(value))
		buffer_format(open_cell(rows, kind, "value"), "%.16g}", value);
	else
		lami_unknown(rows);
}

void lami_bool(struct lami_rows *rows, bool value)
{
	buffer_add_text(open_cell(rows, "bool", "value"), value ? "true}" : "false}");
}

void lami_text(struct lami_rows *rows, const char *kind, const char *text)
{
	if (!text) {
		lami_unknown(rows);
		return;
	}

	const char *member = text_equal(kind, "string") ? "value" : "name";
	struct buffer *into = open_cell(rows, kind, text_equal(kind, "path") ? kind : member);
	add_json_string(into, text);
	buffer_add_char(into, '}');
}

static void add_time_range(struct buffer *into, uint64_t begin_ns, uint64_t end_ns)
{
	buffer_add_text(into, "{\"class\": \"time-range\", "
			      "\"begin\": {\"class\": \"timestamp\", \"value\": ");
	buffer_add_unsigned(into, MIN(begin_ns, INT64_MAX));
	buffer_add_text(into, "}, \"end\": {\"class\": \"timestamp\", \"value\": ");
	buffer_add_unsigned(into, MIN(end_ns, INT64_MAX));
	buffer_add_text(into, "}}");
}

void lami_time_range(struct lami_rows *rows, uint64_t begin_ns, uint64_t end_ns)
{
	add_time_range(next_cell(rows), begin_ns, end_ns);
}

void lami_process(struct lami_rows *rows, const char *name, int64_t pid, int64_t tid)
{
	struct buffer *into = open_cell(rows, "process", NULL);

	if (name)
		add_member(into, "name", name);
	if (pid >= 0) {
		buffer_add_text(into, ", \"pid\": ");
		buffer_add_signed(into, pid);
	}
	if (tid >= 0) {
		buffer_add_text(into, ", \"tid\": ");
		buffer_add_signed(into, tid);
	}
	buffer_add_char(into, '}');
}

void lami_irq(struct lami_rows *rows, bool is_hard, uint64_t number, const char *name)
{
	struct buffer *into = open_cell(rows, "irq", "hard");

	buffer_format(into, "%s, \"nr\": %" PRIu64, is_hard ? "true" : "false", number);
	if (name)
		add_member(into, "name", name);
	buffer_add_char(into, '}');
}

void lami_cpu(struct lami_rows *rows, int64_t cpu)
{
	if (cpu < 0)
		lami_unknown(rows);
	else
		add_integer_cell(rows, "cpu", "id", (uint64_t)cpu);
}

void lami_fd(struct lami_rows *rows, int64_t fd)
{
	if (fd < 0)
		lami_unknown(rows);
	else
		add_integer_cell(rows, "fd", "fd", (uint64_t)fd);
}

void lami_results_add(lami_results *results, const struct lami_class *class, const char *subtitle,
		      uint64_t begin_ns, uint64_t end_ns, struct lami_rows *rows)
{
	struct buffer head = { 0 };

	if (!rows->count)
		return;
	buffer_add_text(&head, "{\"class\": ");
	if (!class->name) {
		add_class(&head, class);
	} else if (!subtitle) {
		add_json_string(&head, class->name);
	} else {
		CLEANUP(freep) char *title = memory_format("%s [%s]", class->title, subtitle);

		buffer_format(&head, "{\"inherit\": \"%s\"", class->name);
		add_member(&head, "title", title);
		buffer_add_char(&head, '}');
	}
	buffer_add_text(&head, ", \"time-range\": ");
	add_time_range(&head, begin_ns, end_ns);
	VEC_PUSH(results, (struct lami_table){ class->name ?: "", buffer_take_text(&head), *rows });
	*rows = (struct lami_rows){ 0 };
}

/* It keeps its place, without a head. */
static void drop_table(struct lami_table *table)
{
	free(TAKE(table->head));
	lami_rows_deinit(&table->rows);
}

void lami_results_drop(lami_results *results, const struct lami_class *class)
{
	VEC_FOR_EACH(table, results)
		if (text_equal(table->class_name, class->name))
			drop_table(table);
}

void lami_results_print(lami_results *results, struct stream *out)
{
	const char *gap = "";

	buffer_add_text(&out->pending, "{\"results\": [");
	VEC_FOR_EACH(first, results) {
		if (!first->head)
			continue;
		for (struct lami_table *table = first; table <= &VEC_LAST(results); table++) {
			if (!text_equal(table->class_name, first->class_name))
				continue;
			buffer_format(&out->pending, "%s%s, \"data\": [", gap, table->head);
			backlog_release(&table->rows.text, out);
			buffer_add_text(&out->pending, "]]}");
			drop_table(table);
			gap = ", ";
		}
	}
	buffer_add_text(&out->pending, "]}\n");
	VEC_FREE(results);
}

void lami_results_deinit(lami_results *results)
{
	VEC_FOR_EACH(table, results)
		drop_table(table);
	VEC_FREE(results);
}
