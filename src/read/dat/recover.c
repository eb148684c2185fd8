/* Finds the CPUs' data in a trace.dat 7 that has lost its end. They lie in order, page-aligned. */
#include "base/text.h"
#include "read/dat/layouts.h"

/* Any size that reaches past the end of the file makes the stream report that it is cut. */
#define PAST_THE_END_BYTES 16

/* A count of blocks, then the blocks. Gives `offset` if there is no such thing there. */
static struct error *find_end_of_blocks(const struct dat_file *file, uint64_t offset,
					uint64_t *ret_end)
{
	CLEANUP(buffer_deinit) struct buffer bytes = { 0 };
	uint32_t page_bytes = file->instances.items[0].page_bytes;
	struct cursor in;

	*ret_end = offset;
	TRY(dat_read_part(file, offset, 4, &bytes, &in));
	offset += 4;
	for (uint32_t left = cursor_u32(&in); left; left--) {
		TRY(dat_read_part(file, offset, DAT_BLOCK_HEADER_BYTES, &bytes, &in));

		uint32_t packed_bytes = cursor_u32(&in), plain_bytes = cursor_u32(&in);
		if (in.overrun) {
			*ret_end = MAX(offset, file->input.size_bytes + PAST_THE_END_BYTES);
			break;
		}
		if (!packed_bytes || !plain_bytes || plain_bytes % page_bytes)
			break;
		offset += DAT_BLOCK_HEADER_BYTES + (uint64_t)packed_bytes;
		*ret_end = offset;
	}
	return NULL;
}

/* Where time starts again, the next CPU starts. */
static struct error *find_end_of_pages(const struct dat_file *file, uint64_t offset,
				       uint64_t *ret_end)
{
	CLEANUP(buffer_deinit) struct buffer bytes = { 0 };
	uint32_t page_bytes = file->instances.items[0].page_bytes;

	for (uint64_t previous = 0;; offset += page_bytes) {
		struct cursor in;

		TRY(dat_read_part(file, offset, 8, &bytes, &in));

		uint64_t ticks = cursor_u64(&in);
		if (in.overrun || ticks < previous) {
			*ret_end = offset + (in.overrun ? PAST_THE_END_BYTES : 0);
			return NULL;
		}
		previous = ticks;
	}
}

static bool had_no_events(const struct dat_file *file, uint32_t cpu)
{
	VEC_FOR_EACH(statistics, &file->statistics)
		if (statistics->cpu == cpu && text_equal(statistics->instance, ""))
			return !statistics->had_events;
	return false;
}

struct error *dat_recover_streams(struct dat_file *file, uint64_t offset, struct trace_info *info)
{
	const struct dat_instance *instance = file->instances.items;
	uint64_t file_bytes = file->input.size_bytes;

	warn_of_damage(&info->warnings, "cut_trace",
		       "%s: the table of CPUs at the end of the file is missing; their data was "
		       "searched for, and numbered in the order found",
		       file->input.path);
	for (uint32_t cpu = 0; cpu < (info->machine.cpu_count ?: MOST_CPUS); cpu++) {
		uint64_t end = offset = align_up(offset, instance->page_bytes);

		if (had_no_events(file, cpu))
			continue;
		if (offset < file_bytes)
			TRY(instance->is_compressed ? find_end_of_blocks(file, offset, &end)
						    : find_end_of_pages(file, offset, &end));
		if (end == offset) {
			if (!info->machine.cpu_count)
				break;
			offset = MAX(offset, file_bytes);
			end = offset + PAST_THE_END_BYTES;
		}
		TRY(dat_file_add_stream(file, cpu, offset, end - offset));
		offset = end;
	}
	return NULL;
}
