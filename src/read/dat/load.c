#include "read/dat/load.h"

#include <inttypes.h>

#include "base/text.h"
#include "read/dat/layouts.h"
#include "read/dat/options.h"

#define PREAMBLE_BYTES 64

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
