/*
 * The file gives only names and values. Units and merge rules come from this program's own specs,
 * and each value is held against its column, so what reads the tables need not doubt them.
 */
#include <inttypes.h>
#include <json.h>
#include <math.h>

#include "base/text.h"
#include "base/utf8.h"
#include "query/portable.h"
#include "query/saved.h"

#define JSON_SPACE " \t\r\n"
#define HISTOGRAM_HEAD 6

struct table_reader {
	struct table_merger merger;
	size_t stored_width;
	struct stored_column {
		int at; /* in the file; -1 if it is not there */
		bool holds_histograms;
	} * columns;
	struct cell *cells;
	bucket_list buckets;
};

static void table_reader_deinit(struct table_reader *reader)
{
	table_free(table_merger_finish(&reader->merger));
	free(reader->columns);
	free(reader->cells);
	VEC_FREE(&reader->buckets);
}

static void json_freep(struct json_object **json)
{
	json_object_put(*json);
}

static struct json_object *member(struct json_object *object, const char *name, json_type type)
{
	struct json_object *found = NULL;

	json_object_object_get_ex(object, name, &found);
	return json_object_is_type(found, type) ? found : NULL;
}

/* json-c gives the largest integer for all that are larger. */
static bool get_unsigned(struct json_object *json, uint64_t *ret)
{
	if (!json_object_is_type(json, json_type_int) || json_object_get_int64(json) < 0)
		return false;
	*ret = json_object_get_uint64(json);
	return *ret != UINT64_MAX;
}

static bool read_histogram(struct json_object *json, bucket_list *buckets, struct histogram *ret)
{
	size_t length = json_object_array_length(json);
	uint64_t head[HISTOGRAM_HEAD], number = 0;

	for (size_t i = 0; i < MIN(length, HISTOGRAM_HEAD); i++)
		if (!get_unsigned(json_object_array_get_idx(json, i), &head[i]))
			return false;
	if (length == 1)
		histogram_add(ret, head[0]);
	if (length <= HISTOGRAM_HEAD || length % 2)
		return length <= 1;

	buckets->count = 0;
	for (size_t i = HISTOGRAM_HEAD; i < length; i += 2) {
		uint64_t step, count;

		if (!get_unsigned(json_object_array_get_idx(json, i), &step) ||
		    !get_unsigned(json_object_array_get_idx(json, i + 1), &count))
			return false;
		number = add_saturating(number, step);
		VEC_PUSH(buckets, (struct bucket){ number, count });
	}
	*ret = (struct histogram){
		head[0], head[1], head[2], head[3], .squares_high = head[4], .squares_low = head[5]
	};
	return histogram_restore(ret, buckets);
}

static struct error *read_text(struct json_object *json, const struct table *table,
			       const struct column *column, struct cell *ret)
{
	const char *text = json_object_get_string(json);

	if (!json_object_is_type(json, json_type_string) ||
	    strlen(text) != (size_t)json_object_get_string_len(json))
		return error_new("is no text");
	/* Scripts match these, and the reports print them as they are. */
	if ((table->spec == &hosts_table || table->spec == &host_warnings_table) &&
	    column_is_among(column, COLUMNS(code, format)) &&
	    text[strspn(text, "abcdefghijklmnopqrstuvwxyz0123456789_-. ")])
		return error_new("is no plain word");
	*ret = cell_text(text);
	return NULL;
}

static struct error *read_number(struct json_object *json, const struct column *column,
				 struct cell *ret)
{
	bool is_integer = json_object_is_type(json, json_type_int);
	uint64_t value;

	if (column->unit == UNIT_RATIO || column->unit == UNIT_REAL) {
		*ret = cell_real(json_object_get_double(json));
		if ((!is_integer && !json_object_is_type(json, json_type_double)) ||
		    !isfinite(ret->real))
			return error_new("is no number");
	} else if (is_integer && column->unit == UNIT_ID && json_object_get_int64(json) < 0) {
		*ret = cell_signed(json_object_get_int64(json));
	} else if (get_unsigned(json, &value)) {
		*ret = cell_unsigned(value);
	} else {
		return error_new("is no whole number of 64 bits");
	}
	return NULL;
}

static struct error *read_cell(struct table_reader *reader, size_t at, struct json_object *json)
{
	struct table *table = reader->merger.table;
	const struct column *column = &table->columns.items[at];
	CLEANUP(histogram_deinit) struct histogram histogram = { 0 };

	reader->cells[at] = cell_unknown();
	if (!json)
		return NULL;
	if (column->unit == UNIT_TEXT)
		return read_text(json, table, column, &reader->cells[at]);
	if (!reader->columns[at].holds_histograms)
		return read_number(json, column, &reader->cells[at]);
	if (!json_object_is_type(json, json_type_array) ||
	    !read_histogram(json, &reader->buckets, &histogram))
		return error_new("is no consistent histogram");
	reader->cells[at] = table_own(table, cell_histogram(&histogram));
	return NULL;
}

static struct error *read_row(struct table_reader *reader, struct json_object *row)
{
	const struct table *table = reader->merger.table;
	size_t rows_before = table->row_count;

	if (!json_object_is_type(row, json_type_array) ||
	    json_object_array_length(row) != reader->stored_width)
		return error_new("is no list of %zu values", reader->stored_width);
	for (size_t at = 0; at < table->columns.count; at++)
		if (reader->columns[at].at >= 0)
			TRY(error_wrap(
				read_cell(reader, at,
					  json_object_array_get_idx(row, reader->columns[at].at)),
				"%s", table->columns.items[at].name));
	table_merger_add(&reader->merger, reader->cells);
	return table->row_count > rows_before ? NULL : error_new("repeats an earlier row's keys");
}

/* A column that the file lacks is unknown, and one that this program lacks is passed over. */
static struct error *place_columns(struct table_reader *reader, struct json_object *names)
{
	const struct table *table = reader->merger.table;

	reader->stored_width = json_object_array_length(names);
	reader->cells = memory_new(table->columns.count, sizeof(*reader->cells));
	reader->columns = memory_new(table->columns.count, sizeof(*reader->columns));
	for (size_t at = 0; at < table->columns.count; at++)
		reader->columns[at] = (struct stored_column){
			-1, column_holds_histograms(table, &table->columns.items[at])
		};
	for (size_t i = 0; i < reader->stored_width; i++) {
		struct json_object *name = json_object_array_get_idx(names, i);

		if (!json_object_is_type(name, json_type_string))
			return error_new("column %zu has no name", i + 1);

		int at = table_find_column(table, json_object_get_string(name));
		if (at >= 0 && reader->columns[at].at >= 0)
			return error_new("has the column %s twice", table->columns.items[at].name);
		if (at >= 0 && !column_is_derived(&table->columns.items[at]))
			reader->columns[at].at = (int)i;
	}
	for (size_t at = 0; at < table->columns.count; at++)
		if (table->columns.items[at].rule == RULE_KEY && reader->columns[at].at < 0)
			return error_new("lacks the column %s", table->columns.items[at].name);
	return NULL;
}

static struct error *read_table(struct json_object *json, const struct table_spec *spec,
				struct result *result)
{
	CLEANUP(table_reader_deinit)
	struct table_reader reader = { .merger.table = portable_table_new(spec) };
	struct json_object *columns = member(json, "columns", json_type_array);
	struct json_object *rows = member(json, "rows", json_type_array);
	struct result_table kept = { 0 };

	if (!columns || !rows || !get_unsigned(member(json, "runs", json_type_int), &kept.runs) ||
	    !get_unsigned(member(json, "duration_ns", json_type_int), &kept.duration_ns))
		return error_new("needs \"runs\", \"duration_ns\", \"columns\" and \"rows\"");
	TRY(place_columns(&reader, columns));
	for (size_t row = 0; row < json_object_array_length(rows); row++)
		TRY(error_wrap(read_row(&reader, json_object_array_get_idx(rows, row)), "row %zu",
			       row + 1));
	kept.table = table_merger_finish(&reader.merger);
	VEC_PUSH(&result->tables, kept);
	return NULL;
}

static const struct table_spec *stored_spec(const char *name)
{
	const struct analysis *analysis = NULL;
	const struct table_offer *offer = find_offer(name, &analysis);

	if (offer)
		return result_holds(analysis, offer) ? offer->spec : NULL;
	if (text_equal(name, hosts_table.name))
		return &hosts_table;
	return text_equal(name, host_warnings_table.name) ? &host_warnings_table : NULL;
}

static size_t line_at(const char *bytes, size_t offset)
{
	size_t line = 1;

	while (offset--)
		line += bytes[offset] == '\n';
	return line;
}

static struct error *parse_json(const char *bytes, size_t size_bytes, struct json_object **ret)
{
	if (size_bytes > MOST_SAVED_BYTES)
		return error_new("is larger than a saved result may be");

	struct json_tokener *tokener = json_tokener_new();
	if (!tokener)
		return error_new("out of memory");
	json_tokener_set_flags(tokener, JSON_TOKENER_STRICT | JSON_TOKENER_VALIDATE_UTF8);
	*ret = json_tokener_parse_ex(tokener, bytes, (int)size_bytes);

	enum json_tokener_error failure = json_tokener_get_error(tokener);
	size_t end = MIN(json_tokener_get_parse_end(tokener), size_bytes);
	json_tokener_free(tokener);
	if (failure == json_tokener_continue)
		return error_new("line %zu: the saved result is cut short", line_at(bytes, end));
	if (failure || end < size_bytes)
		return error_new(
			"line %zu: the saved result is not valid JSON: %s", line_at(bytes, end),
			failure ? json_tokener_error_desc(failure) : "more follows its end");
	return NULL;
}

bool saved_is_at_start(const char *text)
{
	text = text_after(text, BYTE_ORDER_MARK) ?: text;
	text += strspn(text, JSON_SPACE);
	if (*text++ != '{')
		return false;
	text += strspn(text, JSON_SPACE);
	return text_after(text, "\"" SAVED_MARKER "\"") || text_after(text, "\"tables\"");
}

struct error *saved_read(const char *bytes, size_t size_bytes, struct result *ret)
{
	CLEANUP(json_freep) struct json_object *root = NULL;
	size_t mark = strlen(BYTE_ORDER_MARK);
	uint64_t version;

	if (size_bytes < mark || memcmp(bytes, BYTE_ORDER_MARK, mark) != 0)
		mark = 0;
	TRY(parse_json(bytes + mark, size_bytes - mark, &root));
	if (!get_unsigned(member(root, SAVED_MARKER, json_type_int), &version) || !version)
		return error_new("the version in \"" SAVED_MARKER
				 "\" is missing, or no whole number");
	if (version > SAVED_VERSION)
		return error_new("is a saved result of version %" PRIu64
				 ", and this kblame reads up to %d; use a newer one",
				 version, SAVED_VERSION);

	struct json_object *tables = member(root, "tables", json_type_object);
	if (!tables)
		return error_new("the saved result has no \"tables\"");
	json_object_object_foreach(tables, name, table)
	{
		const struct table_spec *spec = stored_spec(name);

		if (spec)
			TRY(error_wrap(read_table(table, spec, ret), "table %s", name));
	}

	const struct result_table *hosts = result_find(ret, &hosts_table);
	if (!hosts || !hosts->table->row_count)
		return error_new("the saved result has no rows in the table hosts");
	result_settle(ret);
	return NULL;
}
