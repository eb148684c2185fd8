/* The tree of processes: names, branches and the legend. */
#include "output/chart/life.h"
#include "output/escape.h"
#include "output/text/human.h"

#define ARGUMENTS_HEIGHT 13
#define DEEPEST_INDENT 14
#define ROWS_PER_AXIS 50
#define NAMES_IN_POOL 3

/* A command line gets a line of its own, under the bar. */
static uint32_t process_row_height(const struct sheet *sheet)
{
	return ROW_HEIGHT + (sheet->style->shows_arguments ? ARGUMENTS_HEIGHT : 0);
}

static bool has_unknown_end(const struct chart_row *row)
{
	return row->members.items[0]->life.ending == ENDING_UNKNOWN;
}

static void draw_dots(struct sheet *sheet, double left, double y)
{
	for (int dot = 0; dot < 3; dot++)
		picture_box(sheet->picture, INK_QUIET, left + 2 + dot * 4, y, 2, 2);
}

/* The commands that used the most CPU time. */
static void add_pool_names(struct buffer *into, const struct chart_row *row)
{
	struct name {
		struct key key;
		const char *comm;
		double weight;
	};
	KEYED(struct name) names = { 0 };

	VEC_FOR_EACH(member, &row->members) {
		struct name *name = KEYED_AT(&names, (uintptr_t)(*member)->life.comm, 0);

		name->comm = short_name((*member)->life.comm);
		name->weight += 1 + (double)(*member)->totals[AMOUNT_CPU_NS];
	}
	for (size_t shown = 0; shown < MIN(names.count, NAMES_IN_POOL); shown++) {
		struct name *best = names.items;

		VEC_FOR_EACH(name, &names)
			best = name->weight > best->weight ? name : best;
		buffer_format(into, "%s%s", shown ? ", " : ": ", best->comm);
		best->weight = 0;
	}
	buffer_add_text(into, names.count > NAMES_IN_POOL ? ", ..." : "");
	KEYED_FREE(&names);
}

static void compose_name(struct sheet *sheet, const struct chart_row *row)
{
	static const char *const pools[] = {
		[ROW_BRIEF] = "brief", [ROW_IDLE] = "idle", [ROW_MINOR] = "minor"
	};
	const struct process_life *life = &row->members.items[0]->life;
	struct buffer *text = sheet_compose(sheet);

	if (row->kind != ROW_NAMED) {
		add_count(text, row->members.count);
		buffer_format(text, " %s", pools[row->kind]);
		add_pool_names(text, row);
		return;
	}
	buffer_add_text(text, short_name(life->comm));
	if (sheet->style->shows_pids || sheet->style->shows_arguments || !life->comm)
		buffer_format(text, " [%d]", life->pid);
	if (row->members.count > 1) {
		buffer_add_text(text, " ×");
		add_count(text, row->members.count);
	}
}

static const char *command_line_of(const struct chart_row *row)
{
	return row->kind == ROW_NAMED ? row->members.items[0]->life.command_line : NULL;
}

static void draw_tip(struct sheet *sheet, const struct chart_row *row)
{
	const struct process_life *life = &row->members.items[0]->life;
	struct buffer *text = &sheet->text;

	compose_name(sheet, row);
	buffer_format(text, "; %sPID %d, from ", row->members.count > 1 ? "first is " : "",
		      life->pid);
	add_duration(text, life->start_ns - sheet->chart->origin_ns);
	buffer_add_text(text, " to ");
	add_duration(text, life->end_ns - sheet->chart->origin_ns);
	if (command_line_of(row))
		buffer_format(text, "; %.300s", command_line_of(row));
	picture_tip(sheet->picture, MARGIN, sheet->y, PLOT_LEFT + sheet->plot_width - MARGIN,
		    ROW_HEIGHT, buffer_text(text));
}

static double indent_x(uint32_t depth)
{
	return MARGIN + (double)MIN(depth, DEEPEST_INDENT) * INDENT;
}

static void draw_command_line(struct sheet *sheet, const char *line, double bar_left)
{
	double right = PLOT_LEFT + sheet->plot_width;

	/* Without the prompt it would be shortened as a path is, and lose its start. */
	buffer_format(sheet_compose(sheet), "$ %s", line);

	double x = MAX(MIN(bar_left, right - note_width(sheet)), PLOT_LEFT);
	sheet_put(sheet, NOTE_FONT, x, sheet->y + BASELINE + ARGUMENTS_HEIGHT, right - x + 1);
}

static void draw_row(struct sheet *sheet, const struct chart_row *row, struct life_raster *raster)
{
	const struct font pool_font = { 11, TEXT_FIXED, INK_QUIET };
	double name_x = indent_x(row->depth);

	life_raster_fill(sheet, raster, row);
	draw_life(sheet, raster);

	struct extent bar = raster->extent;
	if (has_unknown_end(row) && bar.right < PLOT_LEFT + sheet->plot_width) {
		draw_dots(sheet, bar.right, sheet->y + 6);
		bar.right += 12;
	}
	compose_name(sheet, row);
	sheet_put(sheet, row->kind == ROW_NAMED ? NAME_FONT : pool_font, name_x,
		  sheet->y + BASELINE, NAME_RIGHT - name_x);
	if (sheet->chart->known & AMOUNT_BIT(AMOUNT_CPU_NS))
		put_total(sheet, row->cpu_ns);
	compose_name(sheet, row);
	put_beside(sheet, bar);
	if (sheet->style->shows_arguments && command_line_of(row))
		draw_command_line(sheet, command_line_of(row), bar.left);
	draw_tip(sheet, row);
}

/* `open` has a bit for each depth at which a later sibling is still to come. */
static void draw_branches(struct sheet *sheet, const struct chart_row *row, bool is_last,
			  uint32_t *open)
{
	uint32_t depth = MIN(row->depth, DEEPEST_INDENT);

	*open = (*open & (uint32_t)low_bits_mask(depth)) | (uint32_t)!is_last << depth;
	for (uint32_t level = 1; level <= depth; level++) {
		bool goes_on = *open >> level & 1;

		if (goes_on || level == depth)
			picture_box(sheet->picture, INK_RULE, indent_x(level) - 7, sheet->y, 1,
				    goes_on ? process_row_height(sheet) : 8);
	}
	if (depth)
		picture_box(sheet->picture, INK_RULE, indent_x(depth) - 7, sheet->y + 7, 5, 1);
}

static void draw_legend(struct sheet *sheet)
{
	const struct boot_chart *chart = sheet->chart;
	double x = PLOT_LEFT, y = sheet->y + BASELINE;
	bool is_used[SLICED_AMOUNTS] = { true }, has_unknown_ends = false;

	VEC_FOR_EACH(process, &sheet->timeline->processes) {
		for (int layer = 0; layer < SLICED_AMOUNTS; layer++)
			is_used[layer] |= life_has_layer(process, layer);
		has_unknown_ends |= process->life.ending == ENDING_UNKNOWN;
	}
	for (int layer = 0; layer <= SLICED_AMOUNTS; layer++) {
		if (x > sheet->picture->width - 160) {
			x = PLOT_LEFT;
			y += LINE_HEIGHT;
		}
		if (layer == SLICED_AMOUNTS)
			x += sheet_key(sheet, INK_ALIVE, false, x, y, "sleeping, or unknown");
		else if (is_used[layer])
			x += sheet_key(sheet, life_layers[layer].ink, false, x, y,
				       life_layers[layer].label);
	}
	y += LINE_HEIGHT;
	buffer_add_text(sheet_compose(sheet), "A colour's height is its share of the time.");
	if (chart->rows.count < chart->process_count)
		buffer_add_text(&sheet->text, " ×N: N processes in one row.");
	if (has_unknown_ends)
		buffer_add_text(&sheet->text, " Dots: last seen there; no exit was recorded.");
	sheet_put(sheet, QUIET_FONT, PLOT_LEFT, y, sheet->picture->width - PLOT_LEFT);
	sheet->y = (uint32_t)y + 8;
}

static void draw_band(struct sheet *sheet, size_t first, const bool *is_last, uint32_t *open)
{
	const struct boot_chart *chart = sheet->chart;
	size_t count = MIN(chart->rows.count - first, ROWS_PER_AXIS);
	CLEANUP(life_raster_deinit) struct life_raster raster;

	life_raster_init(&raster, sheet->plot_width);
	VEC_PUSH(&sheet->picture->breaks, sheet->y);
	picture_text(sheet->picture, SCALE_FONT, VALUE_RIGHT - 12, sheet->y + BASELINE, "CPU");
	for (uint32_t level = 1; level <= DEEPEST_INDENT; level++)
		if (*open >> level & 1 || (first && level == chart->rows.items[first].depth))
			picture_box(sheet->picture, INK_RULE, indent_x(level) - 7, sheet->y, 1,
				    LINE_HEIGHT);
	draw_time_axis(sheet);

	double top = sheet->y;
	draw_stripes(sheet, count, process_row_height(sheet));
	for (size_t at = first; at < first + count; at++, sheet->y += process_row_height(sheet)) {
		draw_branches(sheet, &chart->rows.items[at], is_last[at], open);
		draw_row(sheet, &chart->rows.items[at], &raster);
	}
	draw_marks(sheet, top, sheet->y - top);
}

void draw_processes(struct sheet *sheet)
{
	const struct boot_chart *chart = sheet->chart;
	size_t count = chart->rows.count;
	CLEANUP(freep) bool *is_last = memory_new(count + 1, sizeof(bool));
	CLEANUP(freep) bool *has_later_child = memory_new(count + 1, sizeof(bool));
	uint32_t open = 0;

	picture_text(sheet->picture, HEADING_FONT, MARGIN, sheet->y + BASELINE, "Processes");
	if (!count) {
		picture_text(sheet->picture, QUIET_FONT, PLOT_LEFT, sheet->y + BASELINE,
			     "None to show: the input has none, or none in this selection.");
		sheet->y += LINE_HEIGHT + SECTION_GAP;
		return;
	}
	add_count(sheet_compose(sheet), chart->process_count);
	buffer_add_text(&sheet->text, " in ");
	add_count(&sheet->text, count);
	buffer_add_text(&sheet->text, count > 1 ? " rows" : " row");
	sheet_put(sheet, QUIET_FONT, MARGIN + 86, sheet->y + BASELINE, 220);
	draw_legend(sheet);
	for (size_t at = count; at--;) {
		size_t parent = MIN(chart->rows.items[at].parent, count);

		is_last[at] = !has_later_child[parent];
		has_later_child[parent] = true;
	}
	for (size_t first = 0; first < count; first += ROWS_PER_AXIS)
		draw_band(sheet, first, is_last, &open);
	VEC_PUSH(&sheet->picture->breaks, sheet->y);
	sheet->y += SECTION_GAP;
}
