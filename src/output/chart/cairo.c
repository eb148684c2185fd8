/* PNG and PDF. */
#include <cairo-pdf.h>
#include <cairo.h>

#include "base/library.h"
#include "output/chart/picture.h"
#include "output/chart/png.h"

#define CAIRO_LIBRARY "libcairo.so.2"
/* An image of cairo's is at most 32,767 pixels high, so a PNG is drawn in strips. */
#define STRIP_HEIGHT 1024
/* Many readers of PDF stop at 14,400 points a side. */
#define POINTS_PER_PIXEL 0.7
#define TALLEST_PAGE 20000

/* clang-format off */
#define CAIRO_FUNCTIONS(X) \
	X(create) X(destroy) X(status) X(status_to_string) X(surface_destroy) X(surface_flush) \
	X(surface_finish) X(surface_status) X(image_surface_create) X(image_surface_get_data) \
	X(image_surface_get_stride) X(pdf_surface_create_for_stream) X(pdf_surface_set_size) \
	X(pdf_surface_set_metadata) X(show_page) X(identity_matrix) X(scale) X(translate) X(paint) \
	X(set_source_rgb) X(set_line_width) X(set_line_join) X(set_dash) X(move_to) X(line_to) \
	X(rectangle) X(fill) X(stroke) X(new_path) X(select_font_face) X(set_font_size) \
	X(text_extents) X(show_text) X(font_options_create) X(font_options_destroy) \
	X(font_options_set_antialias) X(font_options_set_hint_metrics) X(set_font_options)
/* clang-format on */

struct cairo {
#define DECLARE(name) __typeof__(cairo_##name) *(name);
	CAIRO_FUNCTIONS(DECLARE)
	cairo_surface_t *surface;
	cairo_t *context;
};

static struct error *load_cairo(struct cairo *cairo)
{
#define PLACE(name) { "cairo_" #name, offsetof(struct cairo, name) },
	static const struct library_function functions[] = { CAIRO_FUNCTIONS(PLACE) };

	return error_wrap(library_load(CAIRO_LIBRARY, functions, ARRAY_SIZE(functions), cairo),
			  "PNG and PDF need cairo 1.16 or later, and SVG does not");
}

static void cairo_deinit(struct cairo *cairo)
{
	if (!cairo->context)
		return;
	cairo->destroy(cairo->context);
	cairo->surface_destroy(cairo->surface);
}

static void use_surface(struct cairo *cairo, cairo_surface_t *surface)
{
	cairo_font_options_t *options = cairo->font_options_create();

	cairo->surface = surface;
	cairo->context = cairo->create(surface);
	cairo->font_options_set_antialias(options, CAIRO_ANTIALIAS_GRAY);
	cairo->font_options_set_hint_metrics(options, CAIRO_HINT_METRICS_OFF);
	cairo->set_font_options(cairo->context, options);
	cairo->font_options_destroy(options);
	cairo->set_line_width(cairo->context, 1);
	cairo->set_line_join(cairo->context, CAIRO_LINE_JOIN_ROUND);
}

static struct error *check(const struct cairo *cairo)
{
	cairo_status_t status =
		cairo->status(cairo->context) ?: cairo->surface_status(cairo->surface);

	return status ? error_new("cairo: %s", cairo->status_to_string(status)) : NULL;
}

static void paint_text(const struct cairo *cairo, const struct shape *shape, struct point at)
{
	cairo_t *context = cairo->context;
	unsigned flags = shape->font.flags;
	cairo_text_extents_t extents = { 0 };

	cairo->select_font_face(
		context, flags & TEXT_FIXED ? FIXED_FONT : SANS_FONT, CAIRO_FONT_SLANT_NORMAL,
		flags & TEXT_BOLD ? CAIRO_FONT_WEIGHT_BOLD : CAIRO_FONT_WEIGHT_NORMAL);
	cairo->set_font_size(context, shape->font.size);
	if (flags & (TEXT_RIGHT | TEXT_CENTRED))
		cairo->text_extents(context, shape->text, &extents);
	cairo->move_to(context, at.x - extents.x_advance / (flags & TEXT_CENTRED ? 2 : 1), at.y);
	cairo->show_text(context, shape->text);
	cairo->new_path(context);
}

static void paint_shape(const struct cairo *cairo, const struct shape *shape,
			const struct point *points)
{
	static const double dashes[] = { 4, 3 };
	cairo_t *context = cairo->context;
	colour ink = shape->font.colour;

	cairo->set_source_rgb(context, (ink >> 16) / 255.0, (ink >> 8 & 0xff) / 255.0,
			      (ink & 0xff) / 255.0);
	if (shape->kind == SHAPE_TEXT) {
		paint_text(cairo, shape, *points);
		return;
	}
	for (const struct point *at = points; at < points + shape->point_count; at++) {
		if (shape->kind != SHAPE_BOXES)
			cairo->line_to(context, at->x, at->y);
		else if ((at - points) % 2)
			cairo->rectangle(context, at[-1].x, at[-1].y, at->x - at[-1].x,
					 at->y - at[-1].y);
	}
	cairo->set_dash(context, dashes, shape->kind == SHAPE_DASHES ? 2 : 0, 0);
	(shape->kind == SHAPE_BOXES || shape->kind == SHAPE_AREA ? cairo->fill
								 : cairo->stroke)(context);
}

/* `margin` allows for ink that spills over a shape's edge. */
static void paint_band(const struct cairo *cairo, const struct picture *picture, double top,
		       double bottom, double scale, double margin)
{
	cairo->identity_matrix(cairo->context);
	cairo->scale(cairo->context, scale, scale);
	cairo->translate(cairo->context, 0, -top);
	cairo->set_source_rgb(cairo->context, 1, 1, 1);
	cairo->paint(cairo->context);
	VEC_FOR_EACH(shape, &picture->shapes)
		if (shape->point_count && shape->kind != SHAPE_TIP &&
		    shape->bottom + margin > top && shape->top - margin < bottom)
			paint_shape(cairo, shape, picture->points.items + shape->first_point);
}

struct error *picture_to_png(const struct picture *picture, struct buffer *into)
{
	CLEANUP(cairo_deinit) struct cairo cairo = { 0 };
	CLEANUP(png_deinit) struct png png = { 0 };

	TRY(load_cairo(&cairo));
	use_surface(&cairo, cairo.image_surface_create(CAIRO_FORMAT_RGB24, (int)picture->width,
						       STRIP_HEIGHT));
	TRY(png_begin(&png, picture->width, picture->height, into));
	for (uint32_t top = 0; top < picture->height; top += STRIP_HEIGHT) {
		paint_band(&cairo, picture, top, top + STRIP_HEIGHT, 1, 2);
		cairo.surface_flush(cairo.surface);
		TRY(check(&cairo));

		const unsigned char *pixels = cairo.image_surface_get_data(cairo.surface);
		size_t stride = (size_t)cairo.image_surface_get_stride(cairo.surface);
		for (size_t row = 0; row < MIN(STRIP_HEIGHT, picture->height - top); row++)
			png_add_row(&png, (const void *)(pixels + row * stride));
	}
	png_end(&png);
	return NULL;
}

static cairo_status_t add_bytes(void *into, const unsigned char *bytes, unsigned size_bytes)
{
	buffer_add(into, bytes, size_bytes);
	return CAIRO_STATUS_SUCCESS;
}

static uint32_t end_of_page(const struct picture *picture, uint32_t top)
{
	uint32_t bottom = top + TALLEST_PAGE;

	if (picture->height <= bottom)
		return picture->height;
	VEC_FOR_EACH(at, &picture->breaks)
		if (*at > top && *at <= top + TALLEST_PAGE)
			bottom = *at;
	return bottom;
}

struct error *picture_to_pdf(const struct picture *picture, struct buffer *into)
{
	CLEANUP(cairo_deinit) struct cairo cairo = { 0 };
	double width = picture->width * POINTS_PER_PIXEL;

	TRY(load_cairo(&cairo));
	use_surface(&cairo, cairo.pdf_surface_create_for_stream(add_bytes, into, width, width));
	cairo.pdf_surface_set_metadata(cairo.surface, CAIRO_PDF_METADATA_TITLE, picture->title);
	for (uint32_t top = 0, bottom; top < picture->height; top = bottom) {
		bottom = end_of_page(picture, top);
		cairo.pdf_surface_set_size(cairo.surface, width, (bottom - top) * POINTS_PER_PIXEL);
		paint_band(&cairo, picture, top, bottom, POINTS_PER_PIXEL, 0);
		cairo.show_page(cairo.context);
	}
	cairo.surface_finish(cairo.surface);
	return check(&cairo);
}
