/* The rows of the chart: the kernel's initcalls, and the tree of processes. */
#include <math.h>

#include "output/chart/sheet.h"
#include "output/escape.h"
#include "output/human.h"

#define ROW_HEIGHT 15
#define BAR_HEIGHT 12
#define ARGUMENTS_HEIGHT 13
#define NEAR_GUTTER 150
#define BASELINE 11
#define INDENT 10
#define DEEPEST_INDENT 14
#define NAME_RIGHT (VALUE_RIGHT - 50)
#define ROWS_PER_AXIS 50
#define SECTION_GAP 18
#define NAMES_IN_POOL 3
/* Less than this share of a pixel's time is not drawn; more is at least a pixel high. */
#define FAINTEST_SHARE 0.005

/* From the bottom of a bar up. */
static const struct layer {
	enum amount amount;
	colour ink;
	const char *label;
} layers[SLICED_AMOUNTS] = {
	{ AMOUNT_CPU_NS, INK_CPU, "running" },
	{ AMOUNT_CPU_WAIT_NS, INK_CPU_WAIT, "waiting for a CPU" },
	{ AMOUNT_IO_DELAY_NS, INK_IO, "waiting for I/O" },
	{ AMOUNT_BLOCKED_NS, INK_BLOCKED, "blocked (state D)" },
	{ AMOUNT_STOPPED_NS, INK_STOPPED, "stopped" },
	{ AMOUNT_ZOMBIE_NS, INK_ZOMBIE, "zombie" },
};

static bool has_layer(const struct process *process, int layer)
{
	return process->totals[layers[layer].amount];
}

/* A command line gets a line of its own, under the bar. */
static uint32_t process_row_height(const struct sheet *sheet)
{
	return ROW_HEIGHT + (sheet->style->shows_arguments ? ARGUMENTS_HEIGHT : 0);
}

static void draw_stripes(struct sheet *sheet, size_t rows, double height)
{
	for (size_t row = 1; row < rows; row += 2)
		picture_box(sheet->picture, INK_STRIPE, MARGIN, sheet->y + (double)row * height,
			    PLOT_LEFT + sheet->plot_width - MARGIN, height);
	draw_backdrop(sheet, sheet->y, (double)rows * height);
}

static void put_total(struct sheet *sheet, double ns)
{
	add_duration(sheet_compose(sheet), (uint64_t)MIN(round(ns), 1e19));
	sheet_put(sheet, SCALE_FONT, VALUE_RIGHT, sheet->y + BASELINE, 80);
}

/* Whole pixels, and at least one. */
struct extent {
	double left, right;
};

static struct extent extent_of(const struct sheet *sheet, uint64_t begin_ns, uint64_t end_ns)
{
	double left = MIN(floor(sheet_x(sheet, begin_ns)), PLOT_LEFT + sheet->plot_width - 1);

	return (struct extent){ left, MAX(ceil(sheet_x(sheet, end_ns)), left + 1) };
}

static void draw_bar(struct sheet *sheet, colour ink, struct extent bar)
{
	picture_box(sheet->picture, ink, bar.left, sheet->y + 1, bar.right - bar.left, BAR_HEIGHT);
}

static double note_width(const struct sheet *sheet)
{
	return (double)sheet->text.size * NOTE_FONT.size * FIXED_ADVANCE;
}

/* Puts sheet->text after a bar or before it, to save the eye the way from the gutter. */
static void put_beside(struct sheet *sheet, struct extent bar)
{
	const struct font right_font = { 10, TEXT_FIXED | TEXT_RIGHT, INK_QUIET };
	double after = PLOT_LEFT + sheet->plot_width - bar.right - 5;
	double before = bar.left - PLOT_LEFT - 5, y = sheet->y + BASELINE - 1;

	if (before < NEAR_GUTTER)
		return;
	if (note_width(sheet) <= after)
		sheet_put(sheet, NOTE_FONT, bar.right + 5, y, after + 1);
	else if (note_width(sheet) <= before)
		sheet_put(sheet, right_font, bar.left - 5, y, before + 1);
}

static void compose_initcall(struct sheet *sheet, const struct initcall *call)
{
	buffer_add_text(sheet_compose(sheet), call->function ?: "a module");
	if (call->loader)
		buffer_format(&sheet->text, ", loaded by %s", call->loader);
	if (call->module)
		buffer_format(&sheet->text, " [%s]", call->module);
}

static void draw_kernel_row(struct sheet *sheet)
{
	const struct boot_chart *chart = sheet->chart;
	uint64_t end_ns = sheet->timeline->machine.kernel_end_ns;

	picture_text(sheet->picture, NAME_FONT, MARGIN, sheet->y + BASELINE,
		     end_ns <= chart->begin_ns		? "all initcalls"
		     : sheet->timeline->initcalls.count ? "kernel until init, and all initcalls"
							: "kernel until init");
	if (end_ns > chart->begin_ns) {
		put_total(sheet, (double)end_ns);
		draw_bar(sheet, INK_KERNEL_LIGHT, extent_of(sheet, 0, end_ns));
	}
	VEC_FOR_EACH(call, &sheet->timeline->initcalls) {
		double left = sheet_x(sheet, call->begin_ns), right = sheet_x(sheet, call->end_ns);

		if (right - left >= 0.1)
			draw_bar(sheet, INK_KERNEL, (struct extent){ left, right });
	}
	sheet->y += ROW_HEIGHT;
}

void draw_kernel(struct sheet *sheet)
{
	const struct boot_chart *chart = sheet->chart;
	size_t rows = 1 + chart->initcalls.count;

	if (!chart->initcalls.count && sheet->timeline->machine.kernel_end_ns <= chart->begin_ns)
		return;
	picture_text(sheet->picture, HEADING_FONT, MARGIN, sheet->y + BASELINE,
		     chart->initcalls.count ? "Kernel and its slowest initcalls" : "Kernel");
	draw_time_axis(sheet);

	double top = sheet->y;
	draw_stripes(sheet, rows, ROW_HEIGHT);
	draw_kernel_row(sheet);
	VEC_FOR_EACH(each, &chart->initcalls) {
		const struct initcall *call = *each;
		struct extent bar = extent_of(sheet, call->begin_ns, call->end_ns);

		compose_initcall(sheet, call);
		sheet_put(sheet, NAME_FONT, MARGIN + INDENT, sheet->y + BASELINE,
			  NAME_RIGHT - MARGIN - INDENT);
		put_total(sheet, (double)(call->end_ns - call->begin_ns));
		draw_bar(sheet, INK_KERNEL, bar);
		compose_initcall(sheet, call);
		put_beside(sheet, bar);
		sheet->y += ROW_HEIGHT;
	}
	draw_marks(sheet, top, (double)rows * ROW_HEIGHT);
	sheet->y += SECTION_GAP;
}

/* For each pixel of one row: how long its processes were alive, and in each state. */
struct raster {
	struct extent extent;
	double *alive_ns;
	double *layer_ns[SLICED_AMOUNTS];
	uint8_t *heights[SLICED_AMOUNTS + 1]; /* where each layer starts, and the last ends */
	uint8_t *is_alive;
};

static void raster_init(struct raster *raster, size_t width)
{
	*raster = (struct raster){ .alive_ns = memory_new(width, sizeof(double)),
				   .is_alive = memory_new(width, 1) };
	for (int layer = 0; layer < SLICED_AMOUNTS; layer++)
		raster->layer_ns[layer] = memory_new(width, sizeof(double));
	for (int layer = 0; layer <= SLICED_AMOUNTS; layer++)
		raster->heights[layer] = memory_new(width, 1);
}

static void raster_deinit(struct raster *raster)
{
	free(raster->alive_ns);
	free(raster->is_alive);
	for (int layer = 0; layer < SLICED_AMOUNTS; layer++)
		free(raster->layer_ns[layer]);
	for (int layer = 0; layer <= SLICED_AMOUNTS; layer++)
		free(raster->heights[layer]);
}

static void raster_add(const struct sheet *sheet, struct raster *raster,
		       const struct process *process)
{
	const struct process_life *life = &process->life;
	struct extent bar = extent_of(sheet, life->start_ns, life->end_ns);
	struct columns columns = { sheet->chart->begin_ns, sheet->chart->end_ns, sheet->plot_width,
				   raster->alive_ns };

	raster->extent.left = MIN(raster->extent.left, bar.left);
	raster->extent.right = MAX(raster->extent.right, bar.right);
	memset(raster->is_alive + (size_t)(bar.left - PLOT_LEFT), 1,
	       (size_t)(MIN(bar.right, PLOT_LEFT + sheet->plot_width) - bar.left));
	columns_add(&columns, life->start_ns, life->end_ns,
		    (double)(life->end_ns - life->start_ns));
	for (int layer = 0; layer < SLICED_AMOUNTS; layer++) {
		columns.values = raster->layer_ns[layer];
		if (has_layer(process, layer))
			columns_add_slices(&columns, process, layers[layer].amount);
	}
}

/* Shares are of the time for which it was alive, so a life shorter than a pixel shows its states.
 */
static void raster_stack(struct raster *raster, size_t x, double pixel_ns)
{
	double whole_ns = MAX(MIN(raster->alive_ns[x], pixel_ns), 1), sum = 0, io_ns = 0;

	for (int layer = 0; layer < SLICED_AMOUNTS; layer++) {
		double ns = raster->layer_ns[layer][x], floor_height = raster->heights[layer][x];

		/* A wait for I/O is spent in state D too. */
		if (layers[layer].amount == AMOUNT_IO_DELAY_NS)
			io_ns = ns;
		if (layers[layer].amount == AMOUNT_BLOCKED_NS)
			ns = MAX(ns - io_ns, 0);
		sum += ns / whole_ns;

		double height = MAX(round(sum * BAR_HEIGHT), floor_height);
		if (height == 0 && ns / whole_ns >= FAINTEST_SHARE)
			height = 1;
		raster->heights[layer + 1][x] =
			raster->is_alive[x] ? (uint8_t)MIN(height, BAR_HEIGHT) : 0;
	}
}

static void raster_fill(const struct sheet *sheet, struct raster *raster,
			const struct chart_row *row)
{
	size_t width = sheet->plot_width;
	double pixel_ns = (double)(sheet->chart->end_ns - sheet->chart->begin_ns) / (double)width;

	raster->extent = (struct extent){ INFINITY, 0 };
	memset(raster->alive_ns, 0, width * sizeof(double));
	memset(raster->is_alive, 0, width);
	for (int layer = 0; layer < SLICED_AMOUNTS; layer++)
		memset(raster->layer_ns[layer], 0, width * sizeof(double));
	VEC_FOR_EACH(member, &row->members)
		raster_add(sheet, raster, *member);
	for (size_t x = 0; x < width; x++) {
		if (raster->is_alive[x])
			raster_stack(raster, x, pixel_ns);
		for (int layer = 0; !raster->is_alive[x] && layer <= SLICED_AMOUNTS; layer++)
			raster->heights[layer][x] = 0;
	}
}

/* Fills from low[x] to high[x] times `unit`, with one box for each run of equal pixels. */
static void draw_runs(struct sheet *sheet, colour ink, const uint8_t *low, const uint8_t *high,
		      int unit)
{
	for (size_t x = 0, end; x < sheet->plot_width; x = end) {
		for (end = x + 1; end < sheet->plot_width; end++)
			if (low[end] != low[x] || high[end] != high[x])
				break;
		picture_box(sheet->picture, ink, PLOT_LEFT + (double)x,
			    sheet->y + 1 + BAR_HEIGHT - (double)high[x] * unit, (double)(end - x),
			    (high[x] - low[x]) * unit);
	}
}

static bool has_unknown_end(const struct chart_row *row)
{
	return row->members.items[0]->life.ending == ENDING_UNKNOWN;
}

static void draw_life(struct sheet *sheet, const struct raster *raster)
{
	draw_runs(sheet, INK_ALIVE, raster->heights[0], raster->is_alive, BAR_HEIGHT);
	for (int layer = 0; layer < SLICED_AMOUNTS; layer++)
		draw_runs(sheet, layers[layer].ink, raster->heights[layer],
			  raster->heights[layer + 1], 1);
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

static void draw_row(struct sheet *sheet, const struct chart_row *row, struct raster *raster)
{
	const struct font pool_font = { 11, TEXT_FIXED, INK_QUIET };
	double name_x = indent_x(row->depth);

	raster_fill(sheet, raster, row);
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
			is_used[layer] |= has_layer(process, layer);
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
			x += sheet_key(sheet, layers[layer].ink, false, x, y, layers[layer].label);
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
	CLEANUP(raster_deinit) struct raster raster;

	raster_init(&raster, sheet->plot_width);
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
