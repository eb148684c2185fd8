#include "read/perf/records.h"

#include <inttypes.h>

#include "read/perf/cpu_changes.h"
#include "read/perf/guess.h"
#include "read/perf/horizon.h"
#include "read/perf/input.h"

#define MOST_LATE_IDS (1u << 22)
#define USUAL_SAMPLE_BYTES 128

struct perf_records {
	struct producer producer;
	const struct perf_classes *classes;
	const struct perf_part *part;

	struct perf_input input;
	struct perf_decoder decoder;
	uint64_t samples_read;
	size_t next_milestone;
	struct perf_horizon horizon; /* unless its part has milestones */
	bool at_end;
	uint32_t cpus_closed;
};

static void begin_gap(struct perf_records *records, enum loss_cause cause)
{
	records->decoder.gaps++;
	records->decoder.gap_cause = cause;
}

static struct error *skip_damage(struct perf_records *records, struct chunk *chunk)
{
	struct perf_input *input = &records->input;
	uint64_t offset = input->offset;

	TRY(perf_input_skip_damage(input));
	warn_of_damage(&chunk->warnings, "damaged_trace",
		       "%s: byte %" PRIu64 ": %s is damaged; skipped %" PRIu64 " bytes",
		       input->part->path, offset, input->zstd ? "the compressed data" : "a record",
		       input->offset - offset);
	begin_gap(records, LOSS_DAMAGED);
	return NULL;
}

static struct error *stop_at_cut(struct perf_records *records, struct chunk *chunk)
{
	struct perf_input *input = &records->input;
	const struct perf_file *file = input->file;
	uint64_t offset = input->offset;

	/* A size that is damaged can also reach past the end. Then records follow. */
	TRY(perf_input_skip_damage(input));
	if (input->offset < input->part->end && !input->part->is_unfinished) {
		input->offset = offset;
		return skip_damage(records, chunk);
	}
	if (file->recorder_was_killed)
		warn_of_damage(&chunk->warnings, "cut_trace",
			       "%s: the recorder was killed or is still running; the results hold "
			       "the events written so far",
			       file->parts.items->path);
	else
		warn_of_damage(&chunk->warnings, "cut_trace",
			       "%s: the file is cut short at byte %" PRIu64
			       "; the results hold the events before the cut",
			       input->part->path, input->part->end);
	begin_gap(records, LOSS_CUT);
	records->at_end = true;
	return NULL;
}

/* simpleperf announces the ids of threads and CPUs that it begins to watch. */
static struct error *read_late_ids(struct perf_records *records)
{
	struct map *ids = &records->decoder.late_ids;
	struct cursor in;

	TRY(perf_input_body(&records->input, &in));
	for (uint64_t left = cursor_u64(&in); left && in.left_bytes >= 16; left--) {
		uint64_t attribute = cursor_u64(&in), id = cursor_u64(&in);

		if (attribute < records->input.file->attributes.count && ids->count < MOST_LATE_IDS)
			map_set(ids, id, 0, (uint32_t)attribute);
	}
	return NULL;
}

/* Compressed records count at both their sizes. */
static uint64_t bytes_passed(const struct perf_records *records)
{
	const struct perf_input *input = &records->input;

	return input->offset - records->part->offset + input->unpacked_bytes -
	       (input->plain.size - input->plain_used);
}

static uint64_t bytes_left_in_piece(const struct perf_records *records)
{
	uint64_t end = (records->producer.progress.piece + 1) * PERF_PIECE_BYTES;

	return end - MIN(bytes_passed(records), end);
}

/* Up to the end of the piece, or of the record that straddles it. */
static size_t bytes_to_decode(const struct perf_records *records)
{
	const struct perf_input *input = &records->input;

	return (size_t)MIN(input->view.left_bytes,
			   MAX(bytes_left_in_piece(records), input->record_bytes));
}

static struct error *read_cpu_change(struct perf_records *records, struct chunk *chunk)
{
	struct perf_input *input = &records->input;
	struct cursor in;

	TRY(perf_input_body(input, &in));
	cpu_change_decode(in, input->part->path, &records->classes->wanted, chunk);
	return NULL;
}

static struct error *read_some(struct perf_records *records, struct chunk *chunk)
{
	struct perf_input *input = &records->input;

	TRY(perf_input_peek(input));
	if (input->state == PERF_INPUT_END) {
		records->at_end = true;
		return NULL;
	}
	if (input->state == PERF_INPUT_CUT)
		return stop_at_cut(records, chunk);
	if (input->state == PERF_INPUT_DAMAGED)
		return skip_damage(records, chunk);

	uint64_t used = input->record_bytes;
	if (input->type == SIMPLEPERF_EVENT_IDS)
		TRY(read_late_ids(records));
	if (input->type == PERF_RECORD_THROTTLE)
		TRY(read_cpu_change(records, chunk));
	if (input->type == PERF_USER_FINISHED_ROUND)
		note_round_end(records->horizon.round_ends_ns, records->decoder.newest_ns);
	if (!perf_decoder_leaves(input->type))
		used = perf_decode_records(&records->decoder, input->view.at,
					   bytes_to_decode(records), chunk);
	perf_input_advance(input, used);
	return used ? NULL : skip_damage(records, chunk);
}

/* A CPU that has had no event since a gap is unknown to the end. False if the chunk fills. */
static bool close_gaps(struct perf_records *records, struct chunk *chunk)
{
	struct perf_decoder *decoder = &records->decoder;
	uint32_t certain_cpus =
		decoder->file->parts.count == 1 ? decoder->classes->info->machine.cpu_count : 0;

	for (; decoder->gaps && records->cpus_closed <= NO_CPU; records->cpus_closed++) {
		uint32_t cpu = records->cpus_closed;

		if (chunk_is_full(chunk))
			return false;
		if (decoder->cpus[cpu].samples || cpu < certain_cpus)
			perf_decoder_tell_gap(decoder, cpu, UINT64_MAX, chunk);
	}
	return true;
}

static void pass_milestones(struct perf_records *records, struct chunk *chunk)
{
	const struct perf_part *part = records->input.part;

	records->samples_read += chunk->events_read;
	for (; records->next_milestone < part->milestones.count; records->next_milestone++) {
		const struct perf_milestone *next =
			&part->milestones.items[records->next_milestone];

		if (next->samples >= records->samples_read)
			break;
		chunk->horizon_ns = next->horizon_ns;
	}
}

static void end_chunk(struct perf_records *records, uint64_t first_offset, struct chunk *chunk)
{
	struct piece_place *progress = &records->producer.progress;
	uint64_t piece = bytes_passed(records) / PERF_PIECE_BYTES;
	/* Or else the samples that are held back would take gigabytes. */
	uint64_t weight =
		records->classes->copies_stacks ? chunk->arena.size / USUAL_SAMPLE_BYTES : 0;

	perf_horizon_add(&records->horizon, chunk->events_read + weight, chunk->first_ns);
	if (records->part->milestones.count) {
		pass_milestones(records, chunk);
	} else if (piece != progress->piece) {
		uint64_t horizon_ns = perf_horizon_end_piece(&records->horizon);

		chunk->horizon_ns = MAX(chunk->horizon_ns, horizon_ns);
	}
	/* The pass moves what came late, or was noted later, to the nearer edge. */
	if (records->part->installment) {
		chunk->first_ns = records->part->installment->begin_ns;
		chunk->last_ns = MAX(records->part->installment->end_ns, chunk->first_ns + 1) - 1;
	}
	chunk->bytes_read = records->input.offset - first_offset;
	if (records->input.zstd || records->decoder.in_pid_namespace || records->at_end)
		progress->piece_count = 0;
	progress->awaits_guess = piece != progress->piece && piece < progress->piece_count;
	progress->piece = piece;
}

static struct error *fill(struct producer *producer, struct chunk *chunk)
{
	struct perf_records *records = (struct perf_records *)producer;
	uint64_t first_offset = records->input.offset;

	while (!chunk_is_full(chunk) && !records->at_end && bytes_left_in_piece(records))
		TRY(read_some(records, chunk));
	end_chunk(records, first_offset, chunk);
	chunk->is_last = records->at_end && close_gaps(records, chunk);
	return NULL;
}

static void guess(const struct producer *producer, uint64_t piece, struct window *window,
		  struct chunk *chunk)
{
	const struct perf_records *records = (const struct perf_records *)producer;

	perf_guess_piece(records->classes, records->part, piece, window, chunk);
}

static bool adopt(struct producer *producer, struct chunk *chunk)
{
	struct perf_records *records = (struct perf_records *)producer;
	const struct perf_guess *guessed = (const void *)chunk->guess.data;

	producer->progress.awaits_guess = false;
	if (!chunk->guess.size || guessed->begin_offset != records->input.offset ||
	    !perf_guess_holds(&records->decoder, chunk))
		return false;
	for (size_t i = MIN(guessed->round_count, 2); i--;)
		note_round_end(records->horizon.round_ends_ns,
			       MAX(records->decoder.newest_ns, guessed->round_ends_ns[i]));
	perf_guess_apply(&records->decoder, chunk);
	records->input.offset = guessed->end_offset;
	end_chunk(records, guessed->begin_offset, chunk);
	return true;
}

static void free_records(struct producer *producer)
{
	struct perf_records *records = (struct perf_records *)producer;

	perf_input_deinit(&records->input);
	perf_horizon_deinit(&records->horizon);
	perf_decoder_deinit(&records->decoder);
	free(records);
}

struct producer *perf_records_new(const struct perf_classes *classes, const struct perf_part *part)
{
	struct perf_records *records = NEW(struct perf_records);

	records->producer = (struct producer){ fill, free_records,
					       .has_deep_rounds = classes->file->parts.count == 1 };
	/* The parts of a directory keep the threads busy as they are. */
	if (classes->file->parts.count == 1 && !part->installment && perf_can_guess(classes)) {
		records->producer.guess = guess;
		records->producer.adopt = adopt;
		records->producer.progress.piece_count =
			(part->end - part->offset + PERF_PIECE_BYTES - 1) / PERF_PIECE_BYTES;
	}
	records->classes = classes;
	records->part = part;
	perf_input_init(&records->input, classes->file, part);
	perf_decoder_init(&records->decoder, classes, part);
	return &records->producer;
}

const struct perf_decoder *perf_records_decoder(const struct producer *producer)
{
	return &((const struct perf_records *)producer)->decoder;
}
