/* The plots of the whole machine, and those of time used by each command. */
#include <math.h>

#include "output/chart/sheet.h"
#include "output/text/human.h"

#define PANE_HEIGHT 84
#define PANE_GAP 18
#define COLUMN_WIDTH 2
#define MOST_CURVES 5

enum scale {
	SCALE_SHARE,
	SCALE_BYTES,
	SCALE_RATE,
	SCALE_TIME,
};

enum curve_form {
	FORM_STACKED,
	FORM_LINE,
	FORM_SHARE_LINE, /* against its own scale, on the right */
};

struct curve {
	const char *label;
	enum gauge gauge;
	colour ink;
	enum curve_form form;
	bool is_optional; /* left out if it is always 0 */
};

struct pane {
	const char *title;
	enum scale scale;
	struct curve curves[MOST_CURVES + 1];
};

/* clang-format off */
static const struct pane panes[] = {
	{ "CPU", SCALE_SHARE, {
		{ "running a task", GAUGE_CPU_BUSY, INK_CPU },
		{ "user", GAUGE_CPU_USER, INK_CPU },
		{ "system", GAUGE_CPU_SYSTEM, INK_SYSTEM },
		{ "idle, waiting for I/O", GAUGE_CPU_IO_WAIT, INK_BLOCKED },
		{ "stolen by the host", GAUGE_CPU_STEAL, INK_STOPPED, .is_optional = true } } },
	{ "Disk", SCALE_RATE, {
		{ "read", GAUGE_DISK_READ, 0x3a9d8f },
		{ "written", GAUGE_DISK_WRITE, 0xe9b44c },
		{ "use of the busiest disk (right)", GAUGE_DISK_BUSY, INK_IO, FORM_SHARE_LINE } } },
	{ "Memory", SCALE_BYTES, {
		{ "used", GAUGE_MEMORY_USED, 0x7c6bb0 },
		{ "cache and buffers", GAUGE_MEMORY_CACHE, 0xcfc6e8 },
		{ "pages allocated in the trace and still held", GAUGE_MEMORY_ALLOCATED, 0x7c6bb0 },
		{ "swap in use", GAUGE_MEMORY_SWAP, INK_IO, FORM_LINE, true } } },
	{ "Pressure", SCALE_SHARE, {
		{ "some task waits for a CPU", GAUGE_PRESSURE_CPU, 0xe08e0b, FORM_LINE },
		{ "... for I/O", GAUGE_PRESSURE_IO, INK_IO, FORM_LINE },
		{ "... for memory", GAUGE_PRESSURE_MEMORY, 0x7c6bb0, FORM_LINE } } },
};
/* clang-format on */

/* A place on the sheet, and the value at its top. */
struct frame {
	double top, height;
	double most;
};

static double frame_y(const struct frame *frame, double value)
{
	return frame->top + frame->height * (1 - MAX(MIN(value / frame->most, 1), 0));
}

static double round_scale(enum scale scale, double peak)
{
	if (scale == SCALE_SHARE)
		return 1;
	if (scale == SCALE_TIME) {
		double step = round_step(MAX(peak, 1e3) / 10);

		return ceil(MAX(peak, 1e3) / step / 2) * step * 2;
	}

	double power = exp2(ceil(log2(MAX(peak, 64.0 * KIB))));
	return peak <= power * 0.75 ? power * 0.75 : power;
}

static uint64_t to_whole(double value)
{
	return (uint64_t)MAX(MIN(round(value), 1e19), 0);
}

static void add_value(struct buffer *into, enum scale scale, double value)
{
	if (scale == SCALE_SHARE)
		buffer_format(into, "%.0f%%", value * 100);
	else if (scale == SCALE_TIME)
		add_duration(into, to_whole(value));
	else
		add_size(into, to_whole(value));
	buffer_add_text(into, scale == SCALE_RATE && value > 0 ? "/s" : "");
}

static void draw_scale(struct sheet *sheet, const struct frame *frame, enum scale scale,
		       bool is_on_right)
{
	const struct font right_font = { 10, TEXT_FIXED, INK_IO };

	for (int half = 0; half <= 2; half++) {
		double y = floor(frame_y(frame, frame->most * half / 2));

		add_value(sheet_compose(sheet), scale, frame->most * half / 2);
		sheet_put(sheet, is_on_right ? right_font : SCALE_FONT,
			  is_on_right ? PLOT_LEFT + sheet->plot_width + 6 : VALUE_RIGHT, y + 4,
			  100);
		if (!is_on_right)
			picture_box(sheet->picture, half ? INK_GRID : INK_RULE, PLOT_LEFT, y,
				    sheet->plot_width, 1);
	}
}

/* The value of each column, for one curve. Those outside [first, end) were not recorded. */
struct trace {
	const struct curve *curve;
	double *values;
	size_t first, end;
};

static uint64_t column_time_ns(const struct sheet *sheet, size_t column)
{
	const struct boot_chart *chart = sheet->chart;
	uint64_t span_ns = chart->end_ns - chart->begin_ns;
	double share = (double)(column * COLUMN_WIDTH) / sheet->plot_width;

	return chart->begin_ns + MIN(to_whole((double)span_ns * share), span_ns);
}

static struct trace measure(const struct sheet *sheet, const struct curve *curve,
			    const struct trace *below)
{
	const struct series *series = &sheet->timeline->series[curve->gauge];
	size_t count = (sheet->plot_width + COLUMN_WIDTH - 1) / COLUMN_WIDTH;
	struct trace trace = { curve, memory_new(count, sizeof(double)) };

	for (size_t column = 0; column < count; column++) {
		uint64_t begin_ns = column_time_ns(sheet, column);
		uint64_t end_ns = column_time_ns(sheet, column + 1);

		if (end_ns <= series->begin_ns)
			trace.first = column + 1;
		if (begin_ns < series->end_ns)
			trace.end = column + 1;
		trace.values[column] =
			timeline_mean(sheet->timeline, curve->gauge, begin_ns, end_ns) +
			(below ? below->values[column] : 0);
	}
	return trace;
}

static double column_x(const struct sheet *sheet, size_t column)
{
	return PLOT_LEFT + (double)MIN(column * COLUMN_WIDTH, sheet->plot_width);
}

static void draw_trace(struct sheet *sheet, struct frame frame, const struct trace *trace)
{
	struct picture *picture = sheet->picture;
	bool is_area = trace->curve->form == FORM_STACKED;
	double last_y = frame.top + frame.height;

	if (trace->first >= trace->end)
		return;
	if (trace->curve->form == FORM_SHARE_LINE)
		frame.most = 1;
	picture_begin(picture, is_area ? SHAPE_AREA : SHAPE_LINE, trace->curve->ink);
	if (is_area)
		picture_point(picture, column_x(sheet, trace->first), last_y);
	for (size_t column = trace->first; column < trace->end; column++) {
		double x = column_x(sheet, column), y = frame_y(&frame, trace->values[column]);

		if (!is_area) {
			picture_point(picture, x + COLUMN_WIDTH / 2.0, y);
		} else if (fabs(y - last_y) >= 0.1) {
			picture_point(picture, x, last_y);
			picture_point(picture, x, y);
			last_y = y;
		}
	}
	if (is_area) {
		picture_point(picture, column_x(sheet, trace->end), last_y);
		picture_point(picture, column_x(sheet, trace->end), frame.top + frame.height);
	}
}

static void draw_background(struct sheet *sheet, const struct frame *frame,
			    size_t unsampled_columns)
{
	double width = column_x(sheet, unsampled_columns) - PLOT_LEFT;
	double middle = PLOT_LEFT + width / 2, baseline = frame->top + frame->height / 2 - 6;

	picture_box(sheet->picture, INK_STRIPE, PLOT_LEFT, frame->top, width, frame->height);
	draw_backdrop(sheet, frame->top, frame->height);
	if (width <= 80)
		return;
	picture_box(sheet->picture, INK_STRIPE, middle - 36, baseline - 11, 72, 15);
	picture_text(sheet->picture, (struct font){ 10, TEXT_CENTRED, INK_QUIET }, middle, baseline,
		     "not sampled");
}

static void draw_pane_title(struct sheet *sheet, const struct pane *pane, double peak)
{
	const struct machine_facts *machine = &sheet->timeline->machine;
	struct buffer *note = sheet_compose(sheet);

	if (pane->scale != SCALE_SHARE) {
		buffer_add_text(note, "peak ");
		add_value(note, pane->scale, peak);
	}
	if (pane->scale == SCALE_BYTES && machine->memory_bytes) {
		buffer_add_text(note, " of ");
		add_size(note, machine->memory_bytes);
	}
	if (pane == &panes[0] && timeline_has(sheet->timeline, GAUGE_CPUS_OFFLINE))
		buffer_add_text(note, "100% is all on line");
	else if (pane == &panes[0] && machine->cpu_count > 1)
		buffer_format(note, "100%% is all %u", machine->cpu_count);
	picture_text(sheet->picture, HEADING_FONT, MARGIN, sheet->y + 9, pane->title);
	if (note->size)
		sheet_put(sheet, QUIET_FONT, MARGIN + 72, sheet->y + 9, 220);
}

static void draw_pane(struct sheet *sheet, const struct pane *pane, const struct trace *traces,
		      size_t count)
{
	double peak = 0;

	for (const struct trace *trace = traces; trace < traces + count; trace++)
		for (size_t at = 0; trace->curve->form != FORM_SHARE_LINE && at < trace->end; at++)
			peak = MAX(peak, trace->values[at]);

	struct frame frame = { sheet->y, PANE_HEIGHT, round_scale(pane->scale, peak) };
	draw_pane_title(sheet, pane, peak);
	draw_background(sheet, &frame, traces->first);
	draw_scale(sheet, &frame, pane->scale, false);
	for (size_t at = count; at--;)
		if (traces[at].curve->form == FORM_STACKED)
			draw_trace(sheet, frame, &traces[at]);
	for (size_t at = 0; at < count; at++) {
		const struct curve *curve = traces[at].curve;

		sheet_key(sheet, curve->ink, curve->form != FORM_STACKED, MARGIN,
			  frame.top + 28 + (double)at * LINE_HEIGHT, curve->label);
		if (curve->form != FORM_STACKED)
			draw_trace(sheet, frame, &traces[at]);
		if (curve->form == FORM_SHARE_LINE)
			draw_scale(sheet, &(struct frame){ frame.top, frame.height, 1 },
				   SCALE_SHARE, true);
	}
	draw_marks(sheet, frame.top, frame.height);
	sheet->y += PANE_HEIGHT + PANE_GAP;
}

void draw_machine_panes(struct sheet *sheet)
{
	bool has_axis = false;

	for (const struct pane *pane = panes; pane < panes + ARRAY_SIZE(panes); pane++) {
		struct trace traces[MOST_CURVES];
		size_t count = 0;

		for (const struct curve *curve = pane->curves; curve->label; curve++) {
			if (!timeline_has(sheet->timeline, curve->gauge) ||
			    (curve->is_optional && sheet->timeline->series[curve->gauge].peak == 0))
				continue;
			traces[count] = measure(
				sheet, curve,
				count && curve->form == FORM_STACKED ? &traces[count - 1] : NULL);
			count++;
		}
		if (!count)
			continue;
		if (!has_axis) {
			draw_time_axis(sheet);
			sheet->y += 4;
		}
		has_axis = true;
		draw_pane(sheet, pane, traces, count);
		while (count)
			free(traces[--count].values);
	}
}

static colour ink_of_rank(const struct cumulative *cumulative, size_t rank)
{
	static const colour inks[RANKED_COMMANDS] = { 0x3b6fb0, 0xef8a2e, 0x4c9f50, 0xd1504a,
						      0x8e6bb8, 0x8c6248, 0xdd84bd, 0x2fb0b8,
						      0xb5b532, 0x9fc3e8, 0xf8c48a, 0xa3d69c,
						      0xf0a49c, 0xc8b6dd, 0x5c6670 };

	return cumulative->commands.items[rank].comm ? inks[rank] : INK_ALIVE;
}

static void draw_layers(struct sheet *sheet, const struct frame *frame,
			const struct cumulative *cumulative)
{
	for (size_t layers = cumulative->commands.count; layers; layers--) {
		picture_begin(sheet->picture, SHAPE_AREA, ink_of_rank(cumulative, layers - 1));
		picture_point(sheet->picture, PLOT_LEFT + sheet->plot_width, frame_y(frame, 0));
		picture_point(sheet->picture, PLOT_LEFT, frame_y(frame, 0));
		for (size_t step = 0; step < CUMULATIVE_STEPS; step++) {
			double sum_ns = 0;

			for (size_t rank = 0; rank < layers; rank++)
				sum_ns += cumulative->commands.items[rank].so_far_ns[step];
			picture_point(sheet->picture,
				      PLOT_LEFT + (double)(step + 1) * sheet->plot_width /
							  CUMULATIVE_STEPS,
				      frame_y(frame, sum_ns));
		}
	}
}

static void draw_ranking(struct sheet *sheet, const struct cumulative *cumulative, double top)
{
	for (size_t rank = 0; rank < cumulative->commands.count; rank++) {
		const struct command_share *command = &cumulative->commands.items[rank];
		double y = top + 10 + (double)rank * 14;

		picture_box(sheet->picture, ink_of_rank(cumulative, rank), MARGIN, y - 9, 12, 10);
		buffer_add_text(sheet_compose(sheet),
				command->comm ? short_name(command->comm) : "all others");
		sheet_put(sheet, command->comm ? NAME_FONT : QUIET_FONT, MARGIN + 17, y, 185);
		add_value(sheet_compose(sheet), SCALE_TIME, command->total_ns);
		sheet_put(sheet, SCALE_FONT, MARGIN + 255, y, 80);
		buffer_format(sheet_compose(sheet), "%.1f%%",
			      100 * command->total_ns / cumulative->total_ns);
		sheet_put(sheet, SCALE_FONT, MARGIN + 297, y, 80);
	}
}

static void draw_cumulative(struct sheet *sheet, const struct cumulative *cumulative,
			    const char *title)
{
	if (!cumulative->commands.count)
		return;
	picture_text(sheet->picture, HEADING_FONT, MARGIN, sheet->y + 11, title);
	draw_time_axis(sheet);
	sheet->y += 4;

	struct frame frame = { sheet->y, MAX((double)cumulative->commands.count * 14, PANE_HEIGHT),
			       round_scale(SCALE_TIME, cumulative->total_ns) };
	draw_backdrop(sheet, frame.top, frame.height);
	draw_scale(sheet, &frame, SCALE_TIME, false);
	draw_layers(sheet, &frame, cumulative);
	draw_ranking(sheet, cumulative, frame.top);
	draw_marks(sheet, frame.top, frame.height);
	sheet->y += (uint32_t)frame.height + PANE_GAP;
}

void draw_cumulative_panes(struct sheet *sheet)
{
	const struct boot_chart *chart = sheet->chart;

	draw_cumulative(sheet, &chart->cpu, "Cumulative CPU time by command");
	draw_cumulative(sheet, &chart->delay,
			chart->delay.amount == AMOUNT_IO_DELAY_NS
				? "Cumulative I/O delay by command"
				: "Cumulative blocked time by command");
}
