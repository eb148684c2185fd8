#include "mutate.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/macros.h"

#define WINDOW_BYTES 64

static size_t below(size_t limit, unsigned *seed)
{
	return (size_t)rand_r(seed) % limit;
}

/* Zero or a power of two, or next to one. */
static uint64_t edge_number(unsigned *seed)
{
	static const unsigned usual_bits[] = { 0, 3, 8, 15, 16, 31, 32, 63, 64, 64 };
	size_t bits =
		below(3, seed) ? usual_bits[below(ARRAY_SIZE(usual_bits), seed)] : below(64, seed);

	return (bits < 64 ? UINT64_C(1) << bits : 0) + below(3, seed) - 1;
}

static size_t replace_number(uint8_t *data, size_t size_bytes, size_t most_bytes, unsigned *seed)
{
	size_t begin = below(size_bytes, seed), end;
	char number[24];
	size_t length = (size_t)snprintf(number, sizeof(number), "%s%" PRIu64,
					 below(8, seed) ? "" : "-", edge_number(seed));

	while (begin < size_bytes && !isdigit(data[begin]))
		begin++;
	for (end = begin; end < size_bytes && isdigit(data[end]);)
		end++;
	if (size_bytes - (end - begin) + length > most_bytes)
		return size_bytes;
	memmove(data + begin + length, data + end, size_bytes - end);
	memcpy(data + begin, number, length);
	return size_bytes - (end - begin) + length;
}

static size_t line_start(const uint8_t *data, size_t at)
{
	const uint8_t *newline = memrchr(data, '\n', at);

	return newline ? (size_t)(newline - data) + 1 : 0;
}

/* Drops a line, or repeats it somewhere. */
static size_t move_line(uint8_t *data, size_t size_bytes, size_t most_bytes, unsigned *seed)
{
	size_t from = line_start(data, below(size_bytes, seed));
	size_t to = line_start(data, below(size_bytes, seed));
	const uint8_t *newline = memchr(data + from, '\n', size_bytes - from);
	size_t length = newline ? (size_t)(newline - data) + 1 - from : 0;

	if (below(2, seed) || size_bytes + length > most_bytes) {
		memmove(data + from, data + from + length, size_bytes - from - length);
		return size_bytes - length;
	}
	memmove(data + to + length, data + to, size_bytes - to);
	memmove(data + to, data + from + (from >= to ? length : 0), length);
	return size_bytes + length;
}

size_t mutate_text(uint8_t *data, size_t size_bytes, size_t most_bytes, unsigned *seed)
{
	switch (below(4, seed)) {
	case 0:
		return replace_number(data, size_bytes, most_bytes, seed);
	case 1:
		return move_line(data, size_bytes, most_bytes, seed);
	default:
		return LLVMFuzzerMutate(data, size_bytes, most_bytes);
	}
}

/* These formats are full of offsets, so most changes move nothing. */
size_t mutate_binary(uint8_t *data, size_t size_bytes, size_t most_bytes, unsigned *seed)
{
	size_t at = below(size_bytes, seed), kind = below(16, seed);

	/* Formats of tracepoints are text, and would otherwise take most of the changes. */
	for (int tries = 0; tries < 2 && isprint(data[at]); tries++)
		at = below(size_bytes, seed);
	if (!kind)
		return LLVMFuzzerMutate(data, size_bytes, most_bytes);
	if (kind < 8) {
		size_t length = MIN(WINDOW_BYTES, size_bytes - at);

		LLVMFuzzerMutate(data + at, length, length);
		return size_bytes;
	}

	size_t width = (size_t)1 << below(4, seed);
	uint64_t number = edge_number(seed);

	at -= below(2, seed) ? at % width : 0;
	memcpy(data + at, &number, MIN(width, size_bytes - at));
	return size_bytes;
}
