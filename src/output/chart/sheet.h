/*
 * The chart while it is drawn, top down. Names and legends stand in a gutter on the left, and every
 * section shares the time axis to its right.
 */
#pragma once

#include "analysis/boot/chart.h"
#include "output/chart/picture.h"
#include "output/chart/style.h"

#define MARGIN 20
#define PLOT_LEFT 390
#define PLOT_MARGIN_RIGHT 56
#define VALUE_RIGHT (PLOT_LEFT - 8) /* scales and totals end here */
#define LINE_HEIGHT 16

enum ink {
	INK_TEXT = 0x1b2430,
	INK_QUIET = 0x667080,
	INK_RULE = 0xaab2bd,
	INK_GRID = 0xe4e7ec,
	INK_STRIPE = 0xf6f7f9,
	INK_MARK = 0x7a1fa2,
	INK_CAVEAT = 0xa14a00,
	INK_LOST = 0xfff4d9,

	INK_CPU = 0x2166ac,
	INK_SYSTEM = 0x7fb2dc,
	INK_CPU_WAIT = 0xf2a93b,
	INK_IO = 0xcf3a32,
	INK_BLOCKED = 0xf0a49c,
	INK_STOPPED = 0x9a7bc4,
	INK_ZOMBIE = 0x4a4a4a,
	INK_ALIVE = 0xd3dbe5,
	INK_KERNEL = 0x2e8b6f,
	INK_KERNEL_LIGHT = 0xbfe0d3,
};

#define BODY_FONT ((struct font){ 11, 0, INK_TEXT })
#define QUIET_FONT ((struct font){ 11, 0, INK_QUIET })
#define HEADING_FONT ((struct font){ 13, TEXT_BOLD, INK_TEXT })
#define NAME_FONT ((struct font){ 11, TEXT_FIXED, INK_TEXT })
#define NOTE_FONT ((struct font){ 10, TEXT_FIXED, INK_QUIET })
#define SCALE_FONT ((struct font){ 10, TEXT_FIXED | TEXT_RIGHT, INK_QUIET })

struct sheet {
	const struct boot_chart *chart;
	const struct timeline *timeline;
	const struct chart_style *style;
	struct picture *picture;
	uint32_t plot_width;
	uint32_t y;	    /* how far down it is drawn */
	uint64_t tick_ns;   /* between lines of the grid */
	struct buffer text; /* for composing one label at a time */
};

/* Clamped to the plot. */
double sheet_x(const struct sheet *sheet, uint64_t time_ns);

/* The smallest of 1, 2 and 5 times a power of ten that is at least `value`. */
double round_step(double value);

/* Android's names are whole paths. */
const char *short_name(const char *comm);

/* Empties sheet->text, and gives it. */
struct buffer *sheet_compose(struct sheet *sheet);
/* Draws sheet->text, cut to `room` pixels. Gives the width that it takes in a fixed font. */
double sheet_put(struct sheet *sheet, struct font font, double x, double y, double room);
/* A swatch and its label. Gives about their width. */
double sheet_key(struct sheet *sheet, colour ink, bool is_line, double x, double y,
		 const char *label);

/* A line of times, to stand above a plot. */
void draw_time_axis(struct sheet *sheet);
/* What lies behind and in front of each plot: the grid and lost events; the marks. */
void draw_backdrop(struct sheet *sheet, double top, double height);
void draw_marks(struct sheet *sheet, double top, double height);
void draw_mark_labels(struct sheet *sheet);

void draw_machine_panes(struct sheet *sheet);
void draw_cumulative_panes(struct sheet *sheet);
void draw_kernel(struct sheet *sheet);
void draw_processes(struct sheet *sheet);
