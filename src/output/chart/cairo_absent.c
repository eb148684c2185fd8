/* For a build with -Dcairo=disabled. */
#include "output/chart/picture.h"

struct error *picture_to_png(const struct picture *picture, struct buffer *into)
{
	return error_new("this kblame was built without cairo, so it draws SVG only");
}

struct error *picture_to_pdf(const struct picture *picture, struct buffer *into)
{
	return picture_to_png(picture, into);
}
