/*
 * A list of shapes. The chart is drawn into one, once, and each format only translates it. Units
 * are pixels from the top left corner.
 */
#pragma once

#include "base/arena.h"
#include "base/buffer.h"
#include "base/error.h"
#include "base/vec.h"

typedef uint32_t colour; /* 0xRRGGBB */

struct point {
	float x, y;
};

enum shape_kind {
	SHAPE_BOXES, /* each pair of points is two opposite corners */
	SHAPE_AREA,
	SHAPE_LINE,
	SHAPE_DASHES,
	SHAPE_TEXT,
	SHAPE_TIP, /* a box that shows its text under the pointer, where the format can */
};

enum text_flag {
	TEXT_BOLD = 1,
	TEXT_FIXED = 2, /* each column is FIXED_ADVANCE wide, whichever font is found */
	TEXT_RIGHT = 4,
	TEXT_CENTRED = 8,
};

#define FIXED_ADVANCE 0.602
#define SANS_FONT "DejaVu Sans"
#define FIXED_FONT "DejaVu Sans Mono"

struct font {
	uint8_t size;
	uint8_t flags;
	colour colour;
};

struct shape {
	enum shape_kind kind;
	struct font font; /* its colour is that of any shape */
	size_t first_point, point_count;
	const char *text; /* printable UTF-8 */
	float top, bottom;
};

struct picture {
	uint32_t width, height;
	const char *title;
	VEC(struct shape) shapes;
	VEC(struct point) points;
	VEC(uint32_t) breaks; /* heights at which a page may end, rising */
	struct arena texts;
};

void picture_deinit(struct picture *picture);

/* A shape is begun, and then given its points. One without points is not drawn. */
void picture_begin(struct picture *picture, enum shape_kind kind, colour ink);
void picture_point(struct picture *picture, double x, double y);
/* Boxes of one colour that follow each other become one shape. */
void picture_box(struct picture *picture, colour ink, double x, double y, double width,
		 double height);
/* The text may be any bytes. `y` is the baseline. */
void picture_text(struct picture *picture, struct font font, double x, double y, const char *text);
void picture_tip(struct picture *picture, double x, double y, double width, double height,
		 const char *text);

void picture_to_svg(const struct picture *picture, struct buffer *into);
struct error *picture_to_png(const struct picture *picture, struct buffer *into);
struct error *picture_to_pdf(const struct picture *picture, struct buffer *into);
