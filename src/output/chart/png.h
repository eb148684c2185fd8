/* Writes a PNG row by row, so that a picture of any height is never whole in memory. */
#pragma once

#include <zlib.h>

#include "base/buffer.h"
#include "base/error.h"

struct png {
	struct buffer *into;
	uint32_t width;
	uint8_t *row;
	z_stream deflater;
};

/* *png starts zeroed. */
struct error *png_begin(struct png *png, uint32_t width, uint32_t height, struct buffer *into);
/* Each pixel is 0xRRGGBB. */
void png_add_row(struct png *png, const uint32_t *pixels);
void png_end(struct png *png);
void png_deinit(struct png *png);
