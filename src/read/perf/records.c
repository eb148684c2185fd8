#include "read/perf/records.h"

#include <inttypes.h>

#include "read/perf/cpu_changes.h"
#include "read/perf/input.h"

#define MOST_LATE_IDS (1u << 22)
/* A host can pause a virtual CPU between stamping a sample and writing it. */
#define USUAL_PAUSE_NS (10 * NS_PER_MS)
#define STAGE_SAMPLES 65536

/*
 * Whole rounds with at least STAGE_SAMPLES. The horizon moves only at a stage's end, which also
 * ends a chunk, so the file alone decides whether an event is too late.
 */
struct stage {
	uint64_t samples_before;
	uint64_t oldest_ns; /* in its earlier chunks */
	bool has_ended;
};

struct perf_records {
	struct producer producer;
	struct perf_input input;
	struct perf_decoder decoder;
	uint64_t samples_read;
	size_t next_milestone;
	struct stage stage;
	uint64_t newest_at_last_round_ns;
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

static void end_round(struct perf_records *records, struct chunk *chunk)
{
	struct stage *stage = &records->stage;
	uint64_t samples = records->samples_read + chunk->events_read;
	/* The next round overlaps this one in time, but hardly the last. */
	uint64_t passed_ns = records->newest_at_last_round_ns;

	passed_ns -= MIN(passed_ns, USUAL_PAUSE_NS);
	records->newest_at_last_round_ns = records->decoder.newest_ns;
	if (records->input.part->milestones.count ||
	    samples - stage->samples_before < STAGE_SAMPLES)
		return;
	/* Holding back all of this stage covers a longer pause, and a time that is far ahead. */
	passed_ns = MIN(passed_ns, MIN(stage->oldest_ns, chunk->first_ns));
	chunk->horizon_ns = MAX(chunk->horizon_ns, passed_ns);
	*stage = (struct stage){ samples, UINT64_MAX, true };
}

static struct error *read_cpu_change(struct perf_input *input, struct chunk *chunk)
{
	struct cursor in;

	TRY(perf_input_body(input, &in));
	cpu_change_decode(in, input->part->path, chunk);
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
		TRY(read_cpu_change(input, chunk));
	if (input->type == PERF_USER_FINISHED_ROUND)
		end_round(records, chunk);
	if (!perf_decoder_leaves(input->type))
		used = perf_decode_records(&records->decoder, input->view.at,
					   input->view.left_bytes, chunk);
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

static struct error *fill(struct producer *producer, struct chunk *chunk)
{
	struct perf_records *records = (struct perf_records *)producer;
	uint64_t first_offset = records->input.offset;

	records->stage.has_ended = false;
	while (!chunk_is_full(chunk) && !records->at_end && !records->stage.has_ended)
		TRY(read_some(records, chunk));
	if (!records->stage.has_ended)
		records->stage.oldest_ns = MIN(records->stage.oldest_ns, chunk->first_ns);
	pass_milestones(records, chunk);
	chunk->bytes_read = records->input.offset - first_offset;
	chunk->is_last = records->at_end && close_gaps(records, chunk);
	return NULL;
}

static void free_records(struct producer *producer)
{
	struct perf_records *records = (struct perf_records *)producer;

	perf_input_deinit(&records->input);
	perf_decoder_deinit(&records->decoder);
	free(records);
}

struct producer *perf_records_new(const struct perf_classes *classes, const struct perf_part *part)
{
	struct perf_records *records = NEW(struct perf_records);

	records->producer = (struct producer){ fill, free_records,
					       .has_deep_rounds = classes->file->parts.count == 1 };
	records->stage.oldest_ns = UINT64_MAX;
	perf_input_init(&records->input, classes->file, part);
	perf_decoder_init(&records->decoder, classes, part);
	return &records->producer;
}

const struct perf_decoder *perf_records_decoder(const struct producer *producer)
{
	return &((const struct perf_records *)producer)->decoder;
}
