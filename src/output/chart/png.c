#include "output/chart/png.h"

#include <endian.h>

#define CHUNK_BYTES (32 * KIB)

static void add_word(struct buffer *into, uint32_t word)
{
	word = htobe32(word);
	buffer_add(into, &word, sizeof(word));
}

static void add_chunk(struct buffer *into, const char *type, const void *bytes, size_t size_bytes)
{
	add_word(into, (uint32_t)size_bytes);

	size_t start = into->size;
	buffer_add_text(into, type);
	buffer_add(into, bytes, size_bytes);
	add_word(into, (uint32_t)crc32_z(0, (const Bytef *)into->data + start, into->size - start));
}

struct error *png_begin(struct png *png, uint32_t width, uint32_t height, struct buffer *into)
{
	/* 8 bits for each of red, green and blue; the usual compression and filters; no interlace.
	 */
	static const uint8_t layout[] = { 8, 2, 0, 0, 0 };
	CLEANUP(buffer_deinit) struct buffer header = { 0 };

	if (deflateInit(&png->deflater, Z_DEFAULT_COMPRESSION) != Z_OK)
		return error_new("zlib cannot start to compress");
	png->into = into;
	png->width = width;
	png->row = memory_new(1 + (size_t)width * 3, 1);
	add_word(&header, width);
	add_word(&header, height);
	buffer_add(&header, layout, sizeof(layout));
	buffer_add_text(into, "\x89PNG\r\n\x1a\n");
	add_chunk(into, "IHDR", header.data, header.size);
	return NULL;
}

static void compress_pending(struct png *png, int flush)
{
	uint8_t chunk[CHUNK_BYTES];

	do {
		png->deflater.next_out = chunk;
		png->deflater.avail_out = sizeof(chunk);
		deflate(&png->deflater, flush);
		if (png->deflater.avail_out < sizeof(chunk))
			add_chunk(png->into, "IDAT", chunk,
				  sizeof(chunk) - png->deflater.avail_out);
	} while (!png->deflater.avail_out);
	png->deflater.next_out = NULL;
}

void png_add_row(struct png *png, const uint32_t *pixels)
{
	/* The first byte stays 0, for "no filter". */
	uint8_t *to = png->row + 1;

	for (uint32_t x = 0; x < png->width; x++) {
		*to++ = (uint8_t)(pixels[x] >> 16);
		*to++ = (uint8_t)(pixels[x] >> 8);
		*to++ = (uint8_t)pixels[x];
	}
	png->deflater.next_in = png->row;
	png->deflater.avail_in = (uInt)(to - png->row);
	compress_pending(png, Z_NO_FLUSH);
}

void png_end(struct png *png)
{
	compress_pending(png, Z_FINISH);
	add_chunk(png->into, "IEND", "", 0);
}

void png_deinit(struct png *png)
{
	if (png->row)
		deflateEnd(&png->deflater);
	free(png->row);
}
