#include "output/chart/picture.h"

#include "output/escape.h"

void picture_deinit(struct picture *picture)
{
	VEC_FREE(&picture->shapes);
	VEC_FREE(&picture->points);
	VEC_FREE(&picture->breaks);
	arena_deinit(&picture->texts);
}

void picture_begin(struct picture *picture, enum shape_kind kind, colour ink)
{
	VEC_PUSH(&picture->shapes,
		 (struct shape){ kind, { .colour = ink }, picture->points.count });
}

void picture_point(struct picture *picture, double x, double y)
{
	struct shape *shape = &VEC_LAST(&picture->shapes);
	struct point point = { (float)x, (float)y };

	shape->top = shape->point_count ? MIN(shape->top, point.y) : point.y;
	shape->bottom = MAX(shape->bottom, point.y);
	shape->point_count++;
	VEC_PUSH(&picture->points, point);
}

void picture_box(struct picture *picture, colour ink, double x, double y, double width,
		 double height)
{
	const struct shape *last = picture->shapes.count ? &VEC_LAST(&picture->shapes) : NULL;

	if (width <= 0 || height <= 0)
		return;
	if (!last || last->kind != SHAPE_BOXES || last->font.colour != ink)
		picture_begin(picture, SHAPE_BOXES, ink);
	picture_point(picture, x, y);
	picture_point(picture, x + width, y + height);
}

/* XML has no way to write U+FFFE and U+FFFF, and cairo refuses all such non-characters. */
static bool starts_non_character(const unsigned char *at)
{
	if (at[0] == 0xef)
		return (at[1] == 0xbf && at[2] >= 0xbe) ||
		       (at[1] == 0xb7 && at[2] >= 0x90 && at[2] <= 0xaf);
	return at[0] >= 0xf0 && (at[1] & 0xf) == 0xf && at[2] == 0xbf && at[3] >= 0xbe;
}

static const char *keep_printable(struct picture *picture, const char *text)
{
	CLEANUP(buffer_deinit) struct buffer printable = { 0 };

	add_printable(&printable, text);

	char *copy = arena_copy_text(&picture->texts, buffer_text(&printable));
	for (unsigned char *at = (unsigned char *)copy; *at; at++)
		if (starts_non_character(at))
			memset(at, '?', *at == 0xef ? 3 : 4);
	return copy;
}

void picture_text(struct picture *picture, struct font font, double x, double y, const char *text)
{
	picture_begin(picture, SHAPE_TEXT, font.colour);
	picture_point(picture, x, y);

	struct shape *shape = &VEC_LAST(&picture->shapes);
	shape->font = font;
	shape->text = keep_printable(picture, text);
	shape->top -= font.size;
	shape->bottom += (float)font.size / 4;
}

void picture_tip(struct picture *picture, double x, double y, double width, double height,
		 const char *text)
{
	picture_begin(picture, SHAPE_TIP, 0);
	picture_point(picture, x, y);
	picture_point(picture, x + width, y + height);
	VEC_LAST(&picture->shapes).text = keep_printable(picture, text);
}
