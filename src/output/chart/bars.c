#include "output/chart/bars.h"

#include <math.h>

#include "output/text/human.h"

#define NEAR_GUTTER 150

void draw_stripes(struct sheet *sheet, size_t rows, double height)
{
	for (size_t row = 1; row < rows; row += 2)
		picture_box(sheet->picture, INK_STRIPE, MARGIN, sheet->y + (double)row * height,
			    PLOT_LEFT + sheet->plot_width - MARGIN, height);
	draw_backdrop(sheet, sheet->y, (double)rows * height);
}

void put_total(struct sheet *sheet, double ns)
{
	add_duration(sheet_compose(sheet), (uint64_t)MIN(round(ns), 1e19));
	sheet_put(sheet, SCALE_FONT, VALUE_RIGHT, sheet->y + BASELINE, 80);
}

struct extent extent_of(const struct sheet *sheet, uint64_t begin_ns, uint64_t end_ns)
{
	double left = MIN(floor(sheet_x(sheet, begin_ns)), PLOT_LEFT + sheet->plot_width - 1);

	return (struct extent){ left, MAX(ceil(sheet_x(sheet, end_ns)), left + 1) };
}

void draw_bar(struct sheet *sheet, colour ink, struct extent bar)
{
	picture_box(sheet->picture, ink, bar.left, sheet->y + 1, bar.right - bar.left, BAR_HEIGHT);
}

double note_width(const struct sheet *sheet)
{
	return (double)sheet->text.size * NOTE_FONT.size * FIXED_ADVANCE;
}

void put_beside(struct sheet *sheet, struct extent bar)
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
