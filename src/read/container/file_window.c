#include "read/container/file_window.h"

#include "base/bytes.h"

#define SEARCH_BYTES MIB

void window_point_at(struct window *window, const char *path, size_t usual_bytes)
{
	file_deinit(&window->file);
	window->path = path;
	window->usual_bytes = usual_bytes;
	window->offset = 0;
	window->bytes.size = 0;
}

void window_deinit(struct window *window)
{
	file_deinit(&window->file);
	buffer_deinit(&window->bytes);
}

struct error *window_refill(struct window *window, uint64_t offset, size_t size_bytes)
{
	CLEANUP(file_deinit) struct file file = window->file;

	window->file = (struct file){ 0 };
	if (window->memory)
		file.size_bytes = window->memory->size;
	else if (!file.path)
		TRY(file_open(window->path, &file));

	uint64_t left_bytes = offset < file.size_bytes ? file.size_bytes - offset : 0;
	size_t wanted = (size_t)MIN(MAX(size_bytes, window->usual_bytes), left_bytes);

	window->offset = offset;
	window->bytes.size = 0;
	buffer_reserve(&window->bytes, wanted + LOAD_SLACK_BYTES);
	if (!window->memory)
		TRY(file_read(&file, offset, window->bytes.data, wanted, &window->bytes.size));
	else if (wanted)
		buffer_add(&window->bytes, window->memory->data + offset, wanted);
	memset(window->bytes.data + window->bytes.size, 0, LOAD_SLACK_BYTES);
	if (window->stays_open) {
		window->file = file;
		file = (struct file){ 0 };
	}
	return NULL;
}

struct error *find_in_file(const char *path, uint64_t offset, const char *needle, uint64_t *ret)
{
	CLEANUP(window_deinit) struct window window = { 0 };

	window_point_at(&window, path, SEARCH_BYTES);
	for (*ret = NOT_FOUND;; offset += SEARCH_BYTES - strlen(needle)) {
		TRY(window_refill(&window, offset, SEARCH_BYTES));

		const char *bytes = window.bytes.data;
		const char *found = memmem(bytes, window.bytes.size, needle, strlen(needle));
		if (found)
			*ret = offset + (uint64_t)(found - bytes);
		if (found || window.bytes.size < SEARCH_BYTES)
			return NULL;
	}
}
