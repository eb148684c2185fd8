#include "output/chart/sheet.h"

#include <math.h>

#include "output/escape.h"
#include "output/text/human.h"

double sheet_x(const struct sheet *sheet, uint64_t time_ns)
{
	const struct boot_chart *chart = sheet->chart;
	uint64_t offset_ns = MIN(MAX(time_ns, chart->begin_ns), chart->end_ns) - chart->begin_ns;

	return PLOT_LEFT + (double)offset_ns * sheet->plot_width /
				   (double)MAX(chart->end_ns - chart->begin_ns, 1);
}

double round_step(double value)
{
	double power = pow(10, floor(log10(value)));

	return power * (value <= power ? 1 : value <= 2 * power ? 2 : value <= 5 * power ? 5 : 10);
}

const char *short_name(const char *comm)
{
	if (!comm)
		return "?";
	return *comm == '/' && *basename(comm) ? basename(comm) : comm;
}

struct buffer *sheet_compose(struct sheet *sheet)
{
	sheet->text.size = 0;
	return &sheet->text;
}

double sheet_put(struct sheet *sheet, struct font font, double x, double y, double room)
{
	CLEANUP(buffer_deinit) struct buffer printable = { 0 };
	double advance = font.size * FIXED_ADVANCE;

	add_printable(&printable, buffer_text(&sheet->text));
	add_shortened(sheet_compose(sheet), buffer_text(&printable),
		      (size_t)MAX(room / advance, 4));
	picture_text(sheet->picture, font, x, y, buffer_text(&sheet->text));
	return (double)text_width(buffer_text(&sheet->text)) * advance;
}

double sheet_key(struct sheet *sheet, colour ink, bool is_line, double x, double y,
		 const char *label)
{
	picture_box(sheet->picture, ink, x, y - (is_line ? 5 : 9), 12, is_line ? 2 : 10);
	picture_text(sheet->picture, BODY_FONT, x + 17, y, label);
	return 34 + (double)strlen(label) * 6;
}

/* Steps through the times of the grid, which count from the origin. *offset_ns starts as NEVER. */
static bool next_tick(const struct sheet *sheet, uint64_t *offset_ns)
{
	const struct boot_chart *chart = sheet->chart;
	uint64_t first_ns = chart->begin_ns - chart->origin_ns, tick_ns = sheet->tick_ns;

	if (*offset_ns == NEVER)
		*offset_ns = add_saturating(first_ns, (tick_ns - first_ns % tick_ns) % tick_ns);
	else
		*offset_ns = add_saturating(*offset_ns, tick_ns);
	return *offset_ns != NEVER && *offset_ns <= chart->end_ns - chart->origin_ns;
}

void draw_time_axis(struct sheet *sheet)
{
	const struct font font = { 10, TEXT_FIXED | TEXT_CENTRED, INK_QUIET };
	int decimals = 0;

	for (uint64_t ns = sheet->tick_ns; ns < NS_PER_SECOND; ns *= 10)
		decimals++;
	for (uint64_t offset_ns = NEVER; next_tick(sheet, &offset_ns);) {
		buffer_format(sheet_compose(sheet), "%.*f s", decimals, (double)offset_ns / 1e9);
		sheet_put(sheet, font, sheet_x(sheet, sheet->chart->origin_ns + offset_ns),
			  sheet->y + 11, 200);
	}
	sheet->y += LINE_HEIGHT;
}

void draw_backdrop(struct sheet *sheet, double top, double height)
{
	const struct boot_chart *chart = sheet->chart;
	double drawn_x = 0;

	VEC_FOR_EACH(gap, &sheet->timeline->gaps) {
		double left = MAX(floor(sheet_x(sheet, gap->begin_ns)), drawn_x);

		if (gap->end_ns < chart->begin_ns || gap->begin_ns > chart->end_ns)
			continue;
		drawn_x = floor(sheet_x(sheet, gap->end_ns)) + 1;
		picture_box(sheet->picture, INK_LOST, left, top, drawn_x - left, height);
	}
	for (uint64_t offset_ns = NEVER; next_tick(sheet, &offset_ns);)
		picture_box(sheet->picture, INK_GRID,
			    floor(sheet_x(sheet, chart->origin_ns + offset_ns)), top, 1, height);
}

/* The machine's own marks come before the user's. False past the last. */
static bool mark_at(const struct sheet *sheet, size_t index, struct mark *ret)
{
	const struct boot_chart *chart = sheet->chart;
	const struct landmarks *landmarks = &chart->landmarks;

	if (index == 0)
		*ret = (struct mark){ landmarks->idle_ns, "idle" };
	else if (index <= landmarks->marks.count)
		*ret = landmarks->marks.items[index - 1];
	else
		return false;
	if (ret->time_ns < chart->begin_ns || ret->time_ns > chart->end_ns)
		ret->time_ns = NEVER;
	return true;
}

void draw_marks(struct sheet *sheet, double top, double height)
{
	struct mark mark;

	for (size_t index = 0; mark_at(sheet, index, &mark); index++) {
		double x = floor(sheet_x(sheet, mark.time_ns)) + 0.5;

		if (mark.time_ns == NEVER)
			continue;
		picture_begin(sheet->picture, SHAPE_DASHES, INK_MARK);
		picture_point(sheet->picture, x, top);
		picture_point(sheet->picture, x, top + height);
	}
}

/* Each has a line to itself, so that none can cover another. */
void draw_mark_labels(struct sheet *sheet)
{
	struct mark mark;

	for (size_t index = 0; mark_at(sheet, index, &mark); index++) {
		double x = floor(sheet_x(sheet, mark.time_ns));
		bool is_on_right = x > PLOT_LEFT + sheet->plot_width / 2.0;

		if (mark.time_ns == NEVER)
			continue;
		buffer_format(sheet_compose(sheet), "%s at ", short_name(mark.comm));
		add_duration(&sheet->text, mark.time_ns - sheet->chart->origin_ns);
		sheet_put(
			sheet,
			(struct font){ 11, TEXT_FIXED | (is_on_right ? TEXT_RIGHT : 0), INK_MARK },
			x + (is_on_right ? -4 : 5), sheet->y + 11, sheet->plot_width / 2.0);
		picture_box(sheet->picture, INK_MARK, x, sheet->y + 2, 1, 12);
		sheet->y += 14;
	}
}
