#include "read/window.h"

#include "base/bytes.h"
#include "base/file.h"

void window_point_at(struct window *window, const char *path, size_t usual_bytes)
{
	window->path = path;
	window->usual_bytes = usual_bytes;
	window->offset = 0;
	window->bytes.size = 0;
}

void window_deinit(struct window *window)
{
	buffer_deinit(&window->bytes);
}

struct error *window_refill(struct window *window, uint64_t offset, size_t size_bytes)
{
	CLEANUP(file_deinit) struct file file = { 0 };

	TRY(file_open(window->path, &file));

	uint64_t left_bytes = offset < file.size_bytes ? file.size_bytes - offset : 0;
	size_t wanted = (size_t)MIN(MAX(size_bytes, window->usual_bytes), left_bytes);

	window->offset = offset;
	window->bytes.size = 0;
	buffer_reserve(&window->bytes, wanted + LOAD_SLACK_BYTES);
	TRY(file_read(&file, offset, window->bytes.data, wanted, &window->bytes.size));
	memset(window->bytes.data + window->bytes.size, 0, LOAD_SLACK_BYTES);
	return NULL;
}
