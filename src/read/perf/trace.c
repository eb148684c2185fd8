#include "read/perf/trace.h"

#include <linux/perf_event.h>

#include "read/perf/records.h"
#include "read/tracepoint/decoder.h"

struct perf_reader {
	struct reader reader;
	struct perf_file file;
	const struct trace_info *info;
};

bool perf_recognise(const uint8_t *head, size_t size_bytes)
{
	return size_bytes >= 8 &&
	       (memcmp(head, "PERFILE2", 8) == 0 || memcmp(head, "2ELIFREP", 8) == 0);
}

static struct error *describe(const struct perf_file *file, struct trace_info *info)
{
	size_t tracepoints = 0;

	VEC_FOR_EACH(attribute, &file->attributes) {
		const struct tracepoint_format *format =
			tracepoint_formats_find(&file->formats, (uint32_t)attribute->config);

		if (attribute->type != PERF_TYPE_TRACEPOINT || !format ||
		    !(attribute->sample_type & PERF_SAMPLE_RAW))
			continue;
		tracepoints++;
		info->declared |= tracepoint_kind_bit(&file->formats, format);
		if (attribute->is_sampled)
			warn_of_damage(
				&info->warnings, "sampled_events",
				"only a sample of the %s events was recorded, so counts and times "
				"are wrong; record with -c 1",
				format->name);
	}
	if (!tracepoints)
		return error_new("%s: this perf.data holds no tracepoint events; record them with "
				 "'perf record -a -e sched:sched_switch -e kmem:mm_page_alloc ...'",
				 file->path);

	info->format = "perf";
	info->events_name_task = true;
	info->page_size_bytes = file->formats.page_size_bytes;
	tracepoint_formats_describe(&file->formats, info);
	return NULL;
}

static struct error *start(struct reader *reader, const struct read_request *request,
			   struct producer_set *ret)
{
	struct perf_reader *perf = (struct perf_reader *)reader;

	VEC_PUSH(&ret->producers, perf_records_new(&perf->file, perf->info, request));
	return NULL;
}

static void free_reader(struct reader *reader)
{
	struct perf_reader *perf = (struct perf_reader *)reader;

	perf_file_deinit(&perf->file);
	free(perf);
}

struct error *perf_open(const char *path, struct trace_info *info, struct reader **ret)
{
	struct perf_reader *perf = NEW(struct perf_reader);

	perf->reader = (struct reader){ start, free_reader };
	perf->info = info;

	struct error *error =
		perf_file_load(path, &perf->file, info) ?: describe(&perf->file, info);
	if (error)
		free_reader(&perf->reader);
	else
		*ret = &perf->reader;
	return error;
}
