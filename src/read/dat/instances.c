#include "read/dat/instances.h"

#include "read/dat/pages.h"
#include "read/tracepoint/decoder.h"

struct tally {
	uint16_t type;
	uint64_t count;
	struct dat_stream *stream;
};

struct census {
	VEC(struct tally) tallies;
	struct map by_key;
};

static void census_deinit(struct census *census)
{
	VEC_FREE(&census->tallies);
	map_deinit(&census->by_key);
}

static struct error *count_types(const struct dat_file *file, struct dat_stream *stream,
				 struct census *census)
{
	CLEANUP(dat_pages_deinit) struct dat_pages pages;
	struct dat_page page;

	dat_pages_init(&pages, file, stream, read_window_bytes(1));
	do {
		TRY(dat_pages_next(&pages, &page));
		for (const struct dat_record *record = page.begin; record != page.end; record++) {
			uint32_t index = map_get(&census->by_key, record->type, stream->instance);

			if (index == MAP_MISSING) {
				index = (uint32_t)census->tallies.count;
				map_set(&census->by_key, record->type, stream->instance, index);
				VEC_PUSH(&census->tallies,
					 (struct tally){ record->type, 0, stream });
			}
			census->tallies.items[index].count++;
		}
	} while (page.state == DAT_PAGE_GOOD || page.state == DAT_PAGE_DAMAGED);
	return NULL;
}

static int compare_tallies(const void *left, const void *right)
{
	const struct tally *a = left, *b = right;
	int order = COMPARE(a->type, b->type) ?: COMPARE(b->count, a->count);

	return order ?: COMPARE(a->stream->instance, b->stream->instance);
}

static struct error *mark_one_cpu(const struct dat_file *file, struct dat_stream *streams,
				  size_t count, struct trace_info *info)
{
	CLEANUP(census_deinit) struct census census = { 0 };

	for (size_t i = 0; i < count; i++)
		TRY(count_types(file, &streams[i], &census));
	VEC_SORT(&census.tallies, compare_tallies);
	for (size_t i = 1; i < census.tallies.count; i++) {
		const struct tally *tally = &census.tallies.items[i];
		const struct tracepoint_format *format =
			tracepoint_formats_find(&file->formats, tally->type);

		if (tally->type != tally[-1].type || !format ||
		    !tracepoint_kind(&file->formats, format))
			continue;
		map_set(&tally->stream->repeated, tally->type, 0, 1);
		warn_about(&info->warnings, "repeated_events",
			   "several instances recorded %s; only the one with most of them is "
			   "analysed",
			   format->name);
	}
	return NULL;
}

struct error *dat_mark_repeated_events(struct dat_file *file, struct trace_info *info)
{
	struct dat_stream *streams = file->streams.items;

	for (size_t first = 0, end = 0; first < file->streams.count; first = end) {
		while (end < file->streams.count && streams[end].cpu == streams[first].cpu)
			end++;
		if (end - first > 1)
			TRY(mark_one_cpu(file, streams + first, end - first, info));
	}
	return NULL;
}
