#include "read/dat/file.h"

#include <inttypes.h>

#include "base/text.h"
#include "read/dat/layouts.h"
#include "read/dat/options.h"

#define PREAMBLE_BYTES 64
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

struct error *dat_add_instance(struct dat_file *file, const char *name, uint32_t page_bytes)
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

static int compare_places(const void *left, const void *right)
{
	const struct dat_stream *a = left, *b = right;

	return COMPARE(a->offset, b->offset);
}

static int compare_cpus(const void *left, const void *right)
{
	const struct dat_stream *a = left, *b = right;

	return COMPARE(a->cpu, b->cpu) ?: COMPARE(a->instance, b->instance);
}

/* Streams that shared their bytes would repeat events, and let a small file cost any time. */
static struct error *order_streams(struct dat_file *file)
{
	VEC_SORT(&file->streams, compare_places);
	for (size_t i = 1; i < file->streams.count; i++) {
		const struct dat_stream *a = &file->streams.items[i - 1], *b = a + 1;

		if (a->offset + a->size_bytes > b->offset)
			return error_new("its table of CPUs is damaged: the data of CPUs %" PRIu32
					 " and %" PRIu32 " overlap at byte %" PRIu64,
					 a->cpu, b->cpu, b->offset);
	}
	VEC_SORT(&file->streams, compare_cpus);
	return NULL;
}

static struct error *load(struct dat_file *file, struct trace_info *info)
{
	CLEANUP(buffer_deinit) struct buffer bytes = { 0 };
	struct cursor in;
	const char *version;

	TRY(dat_read_part(file, 0, PREAMBLE_BYTES, &bytes, &in));
	TRY(tracing_data_preamble(&file->formats, &in, &version));
	file->swap = in.swap;
	if (text_equal(version, "6"))
		TRY(dat_load_version_6(file, in.file_offset, info));
	else if (text_equal(version, "7"))
		TRY(dat_load_version_7(file, in.file_offset, info));
	else
		return error_new("this is version %s of trace.dat; only 6 and 7 can be read",
				 version);
	if (file->has_text_buffer && !file->streams.count)
		return error_new("it holds a latency tracer's text and no binary events; save "
				 "that with 'trace-cmd report > trace.txt' and give the text file");
	TRY(order_streams(file));
	return dat_apply_options(file, info);
}

struct error *dat_file_load(const char *path, struct dat_file *file, struct trace_info *info)
{
	TRY(file_open(path, &file->input));
	return error_wrap(load(file, info), "%s", path);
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
