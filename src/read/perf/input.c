#include "read/perf/input.h"

#include <zstd.h>

#include "read/reader.h"

#define UNPACK_STEP_BYTES (128 * KIB)
/* Copies of a user stack that hardly changes can shrink a thousandfold. */
#define MOST_EXPANSION 10000
#define SIMPLEPERF_TYPE_COUNT 64
#define RECORDS_TO_TRUST 4

void perf_input_init(struct perf_input *input, const struct perf_file *file,
		     const struct perf_part *part)
{
	*input = (struct perf_input){ .file = file, .part = part, .offset = part->offset };
	window_point_at(&input->window, part->path, read_window_bytes(file->parts.count));
	input->window.memory = part->installment ? &part->installment->records : NULL;
}

void perf_input_deinit(struct perf_input *input)
{
	window_deinit(&input->window);
	ZSTD_freeDCtx(input->zstd);
	buffer_deinit(&input->packed);
	buffer_deinit(&input->plain);
}

/* Sets the state, the type and the size from the start of the view. */
static void measure_record(struct perf_input *input)
{
	struct cursor in = input->view;
	uint32_t type = input->type = cursor_u32(&in);
	uint32_t misc = cursor_u16(&in), size_bytes = cursor_u16(&in);
	bool is_simpleperfs = type - SIMPLEPERF_FIRST < SIMPLEPERF_TYPE_COUNT;

	if (is_simpleperfs && input->file->is_from_simpleperf) {
		size_bytes |= misc << 16;
		type = PERF_USER_FEATURE;
	}
	input->record_bytes = MAX(size_bytes, PERF_RECORD_HEADER_BYTES);
	if (!in.overrun && !perf_header_is_plausible(type, size_bytes)) {
		input->state = PERF_INPUT_DAMAGED;
		return;
	}
	input->state =
		input->record_bytes > input->view.left_bytes ? PERF_INPUT_CUT : PERF_INPUT_RECORD;
	/* simpleperf counts the tracing data in the size. One fork of perf has another type 71. */
	if (type == PERF_USER_TRACING_DATA && size_bytes <= 16)
		input->record_bytes += cursor_u32(&in);
	else if (type == PERF_USER_AUXTRACE && input->file->attributes.count)
		input->record_bytes = add_saturating(size_bytes, cursor_u64(&in));
}

static struct error *view_file(struct perf_input *input, uint64_t wanted_bytes)
{
	uint64_t offset = input->offset, left_bytes = input->part->end - offset;

	TRY(window_need(&input->window, offset,
			(size_t)MIN(MIN(wanted_bytes, left_bytes), SIZE_MAX / 4)));

	size_t available = (size_t)MIN(window_available(&input->window, offset), left_bytes);
	input->view = cursor_over(available ? window_at(&input->window, offset) : NULL, available,
				  offset, input->file->swap);
	input->is_unpacked = false;
	return NULL;
}

static struct error *peek_in_file(struct perf_input *input)
{
	/* Enough for the header and the length of a trailing payload. */
	TRY(view_file(input, 2 * PERF_RECORD_HEADER_BYTES));
	measure_record(input);
	if (input->state == PERF_INPUT_DAMAGED)
		return NULL;
	if (input->record_bytes > input->part->end - input->offset) {
		input->state = PERF_INPUT_CUT;
	} else if (input->state == PERF_INPUT_CUT) {
		TRY(view_file(input, input->record_bytes));
		measure_record(input);
	}
	return NULL;
}

static void peek_in_unpacked(struct perf_input *input)
{
	input->view = cursor_over(input->plain.data + input->plain_used,
				  input->plain.size - input->plain_used, input->offset,
				  input->file->swap);
	input->is_unpacked = true;
	measure_record(input);
	if (input->state != PERF_INPUT_RECORD)
		return;
	if (input->type == PERF_USER_COMPRESSED || input->type == PERF_USER_COMPRESSED2)
		input->state = PERF_INPUT_DAMAGED;
	else if (input->record_bytes > input->view.left_bytes)
		input->state = PERF_INPUT_CUT;
}

/* All compressed records form one stream, and an inner record can straddle two of them. */
static struct error *unpack_more(struct perf_input *input)
{
	struct buffer *plain = &input->plain;

	if (input->plain_used) {
		plain->size -= input->plain_used;
		memmove(plain->data, plain->data + input->plain_used, plain->size);
		input->plain_used = 0;
	}

	ZSTD_inBuffer in = { input->packed.data, input->packed.size, input->packed_used };
	ZSTD_outBuffer out = { buffer_reserve(plain, UNPACK_STEP_BYTES + LOAD_SLACK_BYTES),
			       UNPACK_STEP_BYTES, 0 };
	if (ZSTD_isError(ZSTD_decompressStream(input->zstd, &out, &in))) {
		input->state = PERF_INPUT_DAMAGED;
		return NULL;
	}
	plain->size += out.pos;
	memset(plain->data + plain->size, 0, LOAD_SLACK_BYTES);
	input->packed_used = in.pos;
	input->may_unpack_more = in.pos < in.size || out.pos == out.size;
	input->unpacked_bytes += out.pos;
	if (input->unpacked_bytes / MOST_EXPANSION > input->offset)
		return error_new(
			"%s: its compressed records expand more than the limit of %d times",
			input->part->path, MOST_EXPANSION);
	return NULL;
}

static struct error *take_compressed_record(struct perf_input *input)
{
	struct cursor in;

	TRY(perf_input_body(input, &in));
	if (input->type == PERF_USER_COMPRESSED2)
		in = cursor_take(&in, cursor_u64(&in));
	input->zstd = input->zstd ?: ZSTD_createDCtx();
	if (!input->zstd)
		return error_new("%s: no memory to decompress it", input->part->path);
	if (in.overrun) {
		input->state = PERF_INPUT_DAMAGED;
		return NULL;
	}
	input->packed.size = input->packed_used = 0;
	buffer_add(&input->packed, in.at, in.left_bytes);
	input->may_unpack_more = true;
	input->offset += input->record_bytes;
	return NULL;
}

struct error *perf_input_peek(struct perf_input *input)
{
	do {
		bool has_unpacked = input->plain_used < input->plain.size;

		input->state = PERF_INPUT_CUT;
		if (has_unpacked)
			peek_in_unpacked(input);
		if (input->state != PERF_INPUT_CUT)
			break;
		if (input->may_unpack_more) {
			TRY(unpack_more(input));
			continue;
		}
		if (input->offset >= input->part->end) {
			if (!has_unpacked && !input->part->is_unfinished)
				input->state = PERF_INPUT_END;
			break;
		}
		TRY(peek_in_file(input));
		if (input->state != PERF_INPUT_RECORD ||
		    (input->type != PERF_USER_COMPRESSED && input->type != PERF_USER_COMPRESSED2))
			break;
		TRY(take_compressed_record(input));
	} while (input->state != PERF_INPUT_DAMAGED);
	return NULL;
}

struct error *perf_input_body(struct perf_input *input, struct cursor *ret)
{
	if (!input->is_unpacked)
		TRY(view_file(input, input->record_bytes));

	struct cursor in = input->view;
	cursor_bytes(&in, PERF_RECORD_HEADER_BYTES);
	*ret = cursor_take(&in, input->record_bytes - PERF_RECORD_HEADER_BYTES);
	return NULL;
}

void perf_input_advance(struct perf_input *input, uint64_t size_bytes)
{
	if (input->is_unpacked)
		input->plain_used += (size_t)size_bytes;
	else
		input->offset += MIN(size_bytes, input->part->end - input->offset);
}

/* Whether several plausible records follow one another, or fewer that end with the part. */
static struct error *starts_run_of_records(struct perf_input *input, bool *ret)
{
	uint64_t at = 0;

	*ret = false;
	for (int i = 0; i < RECORDS_TO_TRUST && input->offset + at != input->part->end; i++) {
		TRY(view_file(input, at + PERF_RECORD_HEADER_BYTES));

		struct cursor in = input->view;
		cursor_bytes(&in, at);
		uint32_t type = cursor_u32(&in);
		cursor_u16(&in);
		uint16_t size_bytes = cursor_u16(&in);
		if (!perf_header_is_plausible(type, size_bytes) ||
		    (!i && type != PERF_RECORD_SAMPLE && type != PERF_USER_FINISHED_ROUND))
			return NULL;
		at += size_bytes;
	}
	*ret = true;
	return NULL;
}

struct error *perf_input_skip_damage(struct perf_input *input)
{
	/* What follows in a compressed stream refers back to what is gone. */
	if (input->zstd) {
		input->plain.size = input->plain_used = 0;
		input->may_unpack_more = false;
		input->offset = input->part->end;
	}
	for (bool found = false; !found && input->offset < input->part->end;) {
		input->offset++;
		TRY(starts_run_of_records(input, &found));
		if (!input->view.left_bytes) /* the file has shrunk */
			input->offset = input->part->end;
	}
	return NULL;
}
