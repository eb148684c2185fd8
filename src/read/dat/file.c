#include "read/dat/file.h"

#include <inttypes.h>

#define LEAST_PAGE_BYTES 64

struct error *dat_read_part(const struct dat_file *file, uint64_t offset, uint64_t size_bytes,
			    struct buffer *into, struct cursor *ret)
{
	into->size = 0;
	if (offset < file->input.size_bytes)
		TRY(file_read_into(&file->input, offset, size_bytes, into));
	*ret = cursor_over(into->data, into->size, offset, file->swap);
	return NULL;
}

struct error *dat_file_add_instance(struct dat_file *file, const char *name, uint32_t page_bytes)
{
	if (file->instances.count == DAT_MOST_INSTANCES)
		return error_new("it has more than the limit of %d instances", DAT_MOST_INSTANCES);
	if (page_bytes < LEAST_PAGE_BYTES || page_bytes > DAT_MOST_PAGE_BYTES ||
	    page_bytes & (page_bytes - 1))
		return error_new("its header is damaged: no ring buffer has pages of %" PRIu32
				 " bytes",
				 page_bytes);
	VEC_PUSH(&file->instances,
		 (struct dat_instance){ .name = arena_copy_text(&file->formats.arena, name),
					.page_bytes = page_bytes });
	return NULL;
}

struct error *dat_file_add_stream(struct dat_file *file, uint32_t cpu, uint64_t offset,
				  uint64_t size_bytes)
{
	if (!size_bytes)
		return NULL;
	if (cpu >= MOST_CPUS)
		return error_new("it names CPU %" PRIu32 ", past the limit of %d CPUs", cpu,
				 MOST_CPUS);
	if (file->streams.count == DAT_MOST_STREAMS)
		return error_new("it has more than the limit of %d ring buffers", DAT_MOST_STREAMS);
	if ((offset | size_bytes) >> 62)
		return error_new("its table of CPUs is damaged: the data of CPU %" PRIu32
				 " cannot be %" PRIu64 " bytes at byte %" PRIu64,
				 cpu, size_bytes, offset);
	VEC_PUSH(&file->streams, (struct dat_stream){ (uint32_t)file->instances.count - 1, cpu,
						      offset, size_bytes });
	return NULL;
}

void dat_file_deinit(struct dat_file *file)
{
	VEC_FOR_EACH(stream, &file->streams)
		map_deinit(&stream->repeated);
	VEC_FREE(&file->streams);
	VEC_FREE(&file->instances);
	VEC_FREE(&file->statistics);
	buffer_deinit(&file->saved_names);
	tracepoint_formats_deinit(&file->formats);
	file_deinit(&file->input);
}
