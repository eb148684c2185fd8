#include "read/dat/stream.h"

#include <inttypes.h>

#include "read/dat/pages.h"
#include "read/tracepoint/contexts.h"

struct stream_producer {
	struct producer producer;
	struct dat_classes *classes;
	const struct dat_stream *stream;
	struct dat_pages pages;
	struct dat_page page; /* `begin` moves as its records are used */
	uint64_t reported_offset;

	uint64_t now_ns;
	bool has_given_event;
	bool in_gap;
	struct loss_fields gap;
	uint64_t counted_lost;
	bool lost_its_start;

	arena_ref awaits_stack[CONTEXT_LEVELS]; /* an event_extra in the current chunk */
	struct buffer values;
};

static const char *path_of(const struct stream_producer *self)
{
	return self->pages.file->input.path;
}

static void begin_gap(struct stream_producer *self, enum loss_cause cause, uint64_t events)
{
	if (!self->in_gap)
		self->gap = (struct loss_fields){ .cause = cause };
	self->gap.events = add_saturating(self->gap.events, events);
	self->counted_lost = add_saturating(self->counted_lost, events);
	self->in_gap = true;
	memset(self->awaits_stack, 0, sizeof(self->awaits_stack));
}

static void end_gap(struct stream_producer *self, struct chunk *chunk, uint64_t end_ns)
{
	self->gap.end_ns = end_ns;
	if (self->in_gap)
		chunk_add_loss(chunk, self->stream->cpu, self->now_ns, self->gap);
	self->in_gap = false;
}

/* The kernel's own counters cover what no page could tell. */
static void finish_stream(struct stream_producer *self, struct chunk *chunk)
{
	const struct dat_stream *stream = self->stream;

	if (self->page.state == DAT_PAGE_CUT) {
		warn_of_damage(&chunk->warnings, "cut_trace",
			       "%s: the file is cut short at byte %" PRIu64
			       "; the results hold the events before the cut",
			       path_of(self), self->pages.file->input.size_bytes);
		begin_gap(self, LOSS_CUT, 0);
	}
	if (!self->lost_its_start && stream->overwritten > self->counted_lost)
		chunk_add_loss(chunk, stream->cpu, self->now_ns,
			       (struct loss_fields){ 0, stream->overwritten - self->counted_lost,
						     LOSS_DISCARDED });
	if (stream->dropped) {
		warn_of_damage(&chunk->warnings, "unplaced_loss",
			       "%s: a full buffer refused events, and the file does not say when; "
			       "they are taken to follow that CPU's last event",
			       path_of(self));
		begin_gap(self, LOSS_DISCARDED, stream->dropped);
	}
	end_gap(self, chunk, UINT64_MAX);
	chunk->is_last = true;
}

static struct error *turn_page(struct stream_producer *self, struct chunk *chunk)
{
	struct dat_page *page = &self->page;

	TRY(dat_pages_next(&self->pages, page));
	if (page->state == DAT_PAGE_DAMAGED) {
		warn_of_damage(&chunk->warnings, "damaged_trace",
			       "%s: byte %" PRIu64 ": %s; skipped to the next page", path_of(self),
			       page->offset, page->fault);
		begin_gap(self, LOSS_DAMAGED, 0);
	} else if (page->state == DAT_PAGE_GOOD) {
		/* What was overwritten before the first page is in coverage.from_ns. */
		if (page->follows_loss && !self->has_given_event && !self->in_gap)
			self->lost_its_start = true;
		else if (page->follows_loss)
			begin_gap(self, LOSS_DISCARDED, page->lost_events);
		if (page->begin < page->end)
			end_gap(self, chunk, page->begin->time_ns);
	}
	return NULL;
}

static arena_ref *stack_owner(struct stream_producer *self, const struct dat_record *record)
{
	return &self->awaits_stack[context_level(record->bytes[2])];
}

static void attach_stack(const struct dat_file *file, const struct dat_class *class,
			 const struct dat_record *record, arena_ref owner, struct chunk *chunk)
{
	uint32_t long_bytes = file->formats.long_bytes;
	struct integer_load load =
		integer_load_plan(0, long_bytes * 8, file->formats.big_endian, false);
	size_t offset_bytes = MIN(class->frames_offset_bytes, record->size_bytes);
	const uint8_t *frames = record->bytes + offset_bytes;
	size_t most = (record->size_bytes - offset_bytes) / long_bytes, count = 0;
	arena_ref ref;

	/* Older kernels end the list with zero or all ones. */
	for (; count < most; count++) {
		uint64_t address = integer_load(&load, frames + count * long_bytes);

		if (!address || address == low_bits_mask(long_bytes * 8))
			break;
	}

	uint64_t *items = chunk_add_array(chunk, count, &ref);
	for (size_t i = 0; i < count; i++)
		items[i] = integer_load(&load, frames + i * long_bytes);
	((struct event_extra *)(void *)(chunk->arena.data + owner))->stack = ref;
}

static COLD void report_bad_record(struct stream_producer *self, const struct dat_class *class,
				   const struct dat_record *record, struct chunk *chunk)
{
	if (!class->is_described) {
		warn_of_damage(&chunk->warnings, "damaged_trace",
			       "%s: the file has no format for event type %u; such events are "
			       "counted as 'unknown'",
			       path_of(self), record->type);
		return;
	}
	warn_of_damage(&chunk->warnings, "damaged_trace",
		       "%s: byte %" PRIu64 ": a %s record is too short; skipped it", path_of(self),
		       self->page.offset, class->decoder->binding.name);
	begin_gap(self, LOSS_DAMAGED, 0);
	end_gap(self, chunk, record->time_ns);
}

ALWAYS_INLINE void take_record(struct stream_producer *self, const struct dat_record *record,
			       bool wants_stacks, struct chunk *chunk)
{
	const struct dat_class *class = dat_class_of(self->classes, record->type);
	const struct tracepoint_decoder *decoder = class->decoder;
	arena_ref extra = 0;

	if (UNLIKELY(!class->is_described || record->size_bytes < decoder->least_bytes)) {
		report_bad_record(self, class, record, chunk);
		if (class->is_described)
			return;
	}
	if (UNLIKELY(map_get(&self->stream->repeated, record->type, 0) != MAP_MISSING))
		decoder = class->repeat_decoder;
	if (decoder->binding.wanted || UNLIKELY(!self->has_given_event)) {
		struct draft *draft = tracepoint_decode(decoder, record->bytes, record->size_bytes,
							record->time_ns, chunk, &self->values);

		draft->event.time_ns = record->time_ns;
		draft->event.cpu = (uint16_t)self->stream->cpu;
		binding_commit(&decoder->binding, draft, chunk, &self->values);
		extra = draft->event.extra;
		self->has_given_event = true;
	}
	if (wants_stacks) {
		arena_ref *owner = stack_owner(self, record);

		if (class->is_stack && *owner)
			attach_stack(self->pages.file, class, record, *owner, chunk);
		*owner = class->keeps_stack ? extra : 0;
	}
	self->now_ns = record->time_ns;
	chunk_count_event(chunk, record->time_ns);
}

/* A stack has to be in the chunk of its event, even if that is full. */
static struct error *take_trailing_stack(struct stream_producer *self, struct chunk *chunk)
{
	struct dat_page *page = &self->page;

	if (page->begin == page->end)
		TRY(turn_page(self, chunk));
	if (page->begin < page->end && *stack_owner(self, page->begin) &&
	    dat_class_of(self->classes, page->begin->type)->is_stack)
		take_record(self, page->begin++, true, chunk);
	memset(self->awaits_stack, 0, sizeof(self->awaits_stack));
	return NULL;
}

static struct error *fill(struct producer *producer, struct chunk *chunk)
{
	struct stream_producer *self = (struct stream_producer *)producer;
	struct dat_page *page = &self->page;
	bool wants_stacks = read_request_wants_stacks(self->classes->request);

	while (!chunk_is_full(chunk) && !chunk->is_last) {
		if (LIKELY(page->begin < page->end))
			take_record(self, page->begin++, wants_stacks, chunk);
		else if (page->state == DAT_PAGE_CUT || page->state == DAT_PAGE_NONE)
			finish_stream(self, chunk);
		else
			TRY(turn_page(self, chunk));
	}
	if (wants_stacks && !chunk->is_last)
		TRY(take_trailing_stack(self, chunk));

	uint64_t offset = MIN(self->pages.offset, self->pages.file->input.size_bytes);
	chunk->bytes_read = offset - MIN(self->reported_offset, offset);
	self->reported_offset = offset;
	chunk->horizon_ns = MAX(chunk->horizon_ns, self->now_ns);
	return NULL;
}

static void free_producer(struct producer *producer)
{
	struct stream_producer *self = (struct stream_producer *)producer;

	dat_pages_deinit(&self->pages);
	buffer_deinit(&self->values);
	free(self);
}

struct producer *dat_stream_producer_new(struct dat_classes *classes,
					 const struct dat_stream *stream)
{
	struct stream_producer *self = NEW(struct stream_producer);

	self->producer = (struct producer){ fill, free_producer, .has_one_cpu = true };
	self->classes = classes;
	self->stream = stream;
	self->reported_offset = stream->offset;
	dat_pages_init(&self->pages, classes->file, stream,
		       read_window_bytes(classes->file->streams.count));
	return &self->producer;
}
