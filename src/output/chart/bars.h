/* What the rows of initcalls and of processes have in common. Each draws at sheet->y. */
#pragma once

#include "output/chart/sheet.h"

#define ROW_HEIGHT 15
#define BAR_HEIGHT 12
#define BASELINE 11
#define INDENT 10
#define NAME_RIGHT (VALUE_RIGHT - 50)
#define SECTION_GAP 18

/* Whole pixels, and at least one. */
struct extent {
	double left, right;
};

struct extent extent_of(const struct sheet *sheet, uint64_t begin_ns, uint64_t end_ns);
void draw_stripes(struct sheet *sheet, size_t rows, double height);
void draw_bar(struct sheet *sheet, colour ink, struct extent bar);
void put_total(struct sheet *sheet, double ns);
double note_width(const struct sheet *sheet);
/* Puts sheet->text after a bar or before it, to save the eye the way from the gutter. */
void put_beside(struct sheet *sheet, struct extent bar);
