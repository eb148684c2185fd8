#include "output/html/page.h"

#include <inttypes.h>

#include "config.h"
#include "output/chart/chart.h"
#include "output/escape.h"
#include "output/json_cell.h"

#define CHART_WIDTH 1240

/* The two halves of page.html, made by scripts/embed-page. */
extern const char html_before_content[], html_after_content[];

static void add_text_member(struct buffer *json, const char *name, const char *text)
{
	buffer_format(json, "\"%s\":", name);
	if (text)
		add_json_string(json, text);
	else
		buffer_add_text(json, "null");
	buffer_add_char(json, ',');
}

/* Every item is followed by a comma, of which JSON allows no last one. */
static void close_with(struct buffer *json, const char *closing)
{
	json->size -= json->data[json->size - 1] == ',';
	buffer_add_text(json, closing);
}

static void add_trace(struct buffer *json, const struct page *page)
{
	const struct outcome *outcome = page->outcome;
	const struct trace_info *info = outcome->info;

	buffer_add_text(json, "\"trace\":{");
	add_text_member(json, "path", info->path);
	add_text_member(json, "tracer", info->tracer ?: info->format);
	add_text_member(json, "hostname", info->hostname);
	add_text_member(json, "kernel", info->kernel_release);
	add_text_member(json, "filter_words", page->filter_words);
	add_text_member(json, "machine_words", page->machine_words);
	add_text_member(json, "trace_word", page->trace_word);
	add_text_member(json, "version", KBLAME_VERSION);
	buffer_format(json,
		      "\"is_boot_archive\":%d,\"is_focused\":%d,\"events\":%" PRIu64
		      ",\"lost_events\":%" PRIu64 ",\"cpus\":%u,\"begin_ns\":%" PRId64
		      ",\"end_ns\":%" PRId64 "},\n\"warnings\":[",
		      page->is_boot_archive, outcome->is_focused, outcome->events,
		      outcome->lost_events, outcome->cpu_count,
		      (int64_t)(outcome->begin_ns - outcome->trace_begin_ns),
		      (int64_t)(outcome->end_ns - outcome->trace_begin_ns));
	VEC_FOR_EACH(warning, &outcome->warnings) {
		buffer_format(json, "{\"is_damage\":%d,", warning->is_damage);
		add_text_member(json, "message", warning->message);
		close_with(json, "},");
	}
	close_with(json, "],\n");
}

static void add_panels(struct buffer *json)
{
	buffer_add_text(json, "\"panels\":[");
	for (const struct analysis *const *analysis = analyses; *analysis; analysis++) {
		for (const struct panel *panel = (*analysis)->panels; panel && panel->title;
		     panel++) {
			buffer_add_char(json, '{');
			add_text_member(json, "title", panel->title);
			add_text_member(json, "command", (*analysis)->command);
			add_text_member(json, "totals", panel->totals->name);
			add_text_member(json, "headline", panel->headline);
			add_text_member(json, "rows", panel->rows->name);
			add_text_member(json, "label", panel->label);
			add_text_member(json, "value", panel->value);
			close_with(json, "},");
		}
	}
	close_with(json, "],\n");
}

static const char *command_of(const struct table_spec *spec)
{
	for (const struct analysis *const *analysis = analyses; *analysis; analysis++)
		for (const struct table_offer *offer = (*analysis)->tables; offer->spec; offer++)
			if (offer->spec == spec)
				return (*analysis)->command;
	return NULL;
}

static void add_columns(struct buffer *json, const struct table *table)
{
	buffer_add_text(json, "\"columns\":[");
	VEC_FOR_EACH(column, &table->columns) {
		if (column->level == LEVEL_HIDDEN)
			continue;
		buffer_format(json, "{\"is_wide\":%d,\"has_bar\":%d,\"is_indented\":%d,",
			      column->level == LEVEL_WIDE && !column->shown_unless_zero,
			      column->has_bar, column->is_indented && table->is_tree);
		add_text_member(json, "name", column->name);
		add_text_member(json, "heading", column->heading);
		add_text_member(json, "unit",
				column->unit == UNIT_TIMESTAMP ? "time"
							       : json_unit_name(column->unit));
		close_with(json, "},");
	}
	close_with(json, "],");
}

static void add_table(struct buffer *json, const struct table *table, uint64_t origin_ns)
{
	buffer_add_text(json, "\n{");
	add_text_member(json, "name", table->spec->name);
	add_text_member(json, "title", table->spec->title);
	add_text_member(json, "command", command_of(table->spec));
	add_columns(json, table);
	buffer_format(json, "\"rows_left_out\":%zu,\"rows\":[", table->rows_left_out);
	for (size_t row = 0; row < table->row_count; row++) {
		buffer_add_text(json, "\n[");
		for (size_t at = 0; at < table->columns.count; at++) {
			const struct column *column = &table->columns.items[at];
			struct cell cell = table_row(table, row)[at];

			if (column->level == LEVEL_HIDDEN)
				continue;
			if (column->unit == UNIT_TIMESTAMP && cell.type == CELL_UNSIGNED)
				cell = cell_signed((int64_t)(cell.integer - origin_ns));
			add_json_cell(json, column, cell);
			buffer_add_char(json, ',');
		}
		close_with(json, "],");
	}
	close_with(json, "]},");
}

/* In JSON a "<" can only be in a string. Without any, no name can end the script element. */
static void add_inert(struct buffer *into, const char *json)
{
	for (const char *angle; (angle = strchr(json, '<')); json = angle + 1) {
		buffer_add(into, json, (size_t)(angle - json));
		buffer_add_text(into, "\\u003c");
	}
	buffer_add_text(into, json);
}

struct error *page_render(const struct page *page, struct buffer *into)
{
	CLEANUP(buffer_deinit) struct buffer json = { 0 };

	buffer_add_char(&json, '{');
	add_trace(&json, page);
	add_panels(&json);
	buffer_add_text(&json, "\"tables\":[");
	VEC_FOR_EACH(table, &page->report->tables)
		add_table(&json, *table, page->outcome->trace_begin_ns);
	close_with(&json, "]}");

	buffer_add_text(into, html_before_content);
	buffer_add_text(into, "<script type=\"application/json\" id=\"data\">");
	add_inert(into, buffer_text(&json));
	buffer_add_text(into, "</script>\n");
	if (page->chart) {
		buffer_add_text(into, "<template id=\"process-chart\">");
		TRY(chart_render(page->chart, &(struct chart_style){ CHART_SVG, CHART_WIDTH, true },
				 into));
		buffer_add_text(into, "</template>\n");
	}
	buffer_add_text(into, html_after_content);
	return NULL;
}
