#include "read/text/lines.h"

#include <inttypes.h>

#include "read/reader.h"

void lines_init(struct lines *lines, const struct text_range *range)
{
	*lines = (struct lines){ .offset = range->begin,
				 .end = range->end,
				 .is_quoted = range->is_quoted };
	window_point_at(&lines->window, range->path, read_window_bytes(1));
}

void lines_deinit(struct lines *lines)
{
	window_deinit(&lines->window);
}

struct error *lines_refill(struct lines *lines, const char **ret_feed)
{
	const size_t tries_bytes[] = { lines->window.usual_bytes, TEXT_MOST_LINE_BYTES + 1 };

	*ret_feed = NULL;
	for (size_t i = 0; i < ARRAY_SIZE(tries_bytes); i++) {
		if (lines->offset >= lines->end)
			return NULL;
		TRY(window_refill(&lines->window, lines->offset, tries_bytes[i]));

		struct slice ahead = lines_ahead(lines);
		*ret_feed = memchr(ahead.at, '\n', slice_length(ahead));
		if (*ret_feed || slice_length(ahead) < tries_bytes[i])
			return NULL;
	}
	return error_new("%s: byte %" PRIu64 ": a line is longer than the limit of %zu bytes",
			 lines->window.path, lines->offset, TEXT_MOST_LINE_BYTES);
}
