#include "read/perf/records.h"

#include <inttypes.h>

#include "read/perf/decoder.h"
#include "read/window.h"

#define LARGEST_RECORD_BYTES 65536

struct perf_records {
	struct producer producer;
	const struct perf_file *file;
	struct window window;
	uint64_t offset;
	struct perf_decoder decoder;
};

static void stop_early(struct perf_records *records, struct chunk *chunk, enum loss_cause cause)
{
	warn_of_damage(
		&chunk->warnings, cause == LOSS_CUT ? "cut_trace" : "damaged_trace",
		"%s: byte %" PRIu64 ": a record is %s; the results hold the events before it",
		records->file->path, records->offset, cause == LOSS_CUT ? "cut short" : "damaged");
	chunk_add_loss(chunk, NO_CPU, records->decoder.newest_ns,
		       (struct loss_fields){ UINT64_MAX, 0, cause });
	records->offset = records->file->data_end;
}

static struct error *step_over_record(struct perf_records *records, struct cursor in,
				      struct chunk *chunk)
{
	size_t available = in.left_bytes;
	uint32_t type = cursor_u32(&in);

	cursor_u16(&in);
	uint16_t size_bytes = cursor_u16(&in);
	if (in.overrun || size_bytes > available)
		stop_early(records, chunk, LOSS_CUT);
	else if (type == PERF_USER_AUXTRACE && size_bytes >= 16)
		records->offset = add_saturating(records->offset + size_bytes, cursor_u64(&in));
	else if (type == PERF_USER_COMPRESSED || type == PERF_USER_COMPRESSED2)
		return error_new("%s: compressed perf.data is not supported", records->file->path);
	else
		stop_early(records, chunk, LOSS_DAMAGED);
	return NULL;
}

static struct error *fill(struct producer *producer, struct chunk *chunk)
{
	struct perf_records *records = (struct perf_records *)producer;
	const struct perf_file *file = records->file;
	uint64_t first_offset = records->offset;
	bool window_is_fresh = false;

	while (!chunk_is_full(chunk) && records->offset < file->data_end) {
		size_t available = (size_t)MIN(window_available(&records->window, records->offset),
					       file->data_end - records->offset);
		const uint8_t *bytes =
			available ? window_at(&records->window, records->offset) : NULL;
		size_t used = perf_decode_records(&records->decoder, bytes, available, chunk);

		records->offset += used;
		if (used) {
			window_is_fresh = false;
		} else if (window_is_fresh) {
			TRY(step_over_record(records, cursor_over(bytes, available, 0, file->swap),
					     chunk));
			window_is_fresh = false;
		} else {
			TRY(window_refill(&records->window, records->offset, LARGEST_RECORD_BYTES));
			window_is_fresh = true;
		}
	}
	chunk->bytes_read = records->offset - first_offset;
	chunk->is_last = records->offset >= file->data_end;
	return NULL;
}

static void free_records(struct producer *producer)
{
	struct perf_records *records = (struct perf_records *)producer;

	window_deinit(&records->window);
	perf_decoder_deinit(&records->decoder);
	free(records);
}

struct producer *perf_records_new(const struct perf_file *file, const struct trace_info *info,
				  const struct read_request *request)
{
	struct perf_records *records = NEW(struct perf_records);

	records->producer = (struct producer){ fill, free_records, .has_deep_rounds = true };
	records->file = file;
	records->offset = file->data_offset;
	window_point_at(&records->window, file->path, read_window_bytes(1));
	perf_decoder_init(&records->decoder, file, info, request);
	return &records->producer;
}
