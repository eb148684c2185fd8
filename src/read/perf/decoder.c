#include "read/perf/decoder.h"

#include <linux/perf_event.h>

#define MOST_INDEXED_IDS 65536
#define LOST_SAMPLES_BY_BPF_FILTER (1 << 15)
#define FORMAT_LOST (1 << 4)
/* An exec by a thread changes its tid, so a few samples disagree with their record anywhere. */
#define MOST_FOREIGN_TIDS 16

static void init_class(struct perf_decoder *decoder, struct perf_class *class,
		       const struct trace_info *info, const struct read_request *request)
{
	const struct tracepoint_formats *formats = &decoder->file->formats;
	const struct perf_attribute *attribute = &class->attribute;
	const struct tracepoint_format *format = NULL;

	if (attribute->type == PERF_TYPE_TRACEPOINT && attribute->sample_type & PERF_SAMPLE_RAW)
		format = tracepoint_formats_find(formats, (uint32_t)attribute->config);
	if (!format) {
		struct binding *binding = ARENA_NEW(&decoder->arena, struct binding);

		binding_init(binding, info, request, "sample", NULL, 0);
		class->binding = binding;
		return;
	}

	struct tracepoint_decoder *tracepoint =
		tracepoint_decoder_new(formats, format, info, request, &decoder->arena);
	enum event_kind kind = tracepoint->binding.blank.kind;
	class->tracepoint = tracepoint;
	class->binding = &tracepoint->binding;
	class->keeps_stack = request->stacks && attribute->sample_type & PERF_SAMPLE_CALLCHAIN &&
			     (kind == EV_SLAB_ALLOC || kind == EV_PAGE_ALLOC);
	if (class->keeps_stack)
		binding_expect_extra(&tracepoint->binding);
}

void perf_decoder_init(struct perf_decoder *decoder, const struct perf_file *file,
		       const struct trace_info *info, const struct read_request *request)
{
	*decoder = (struct perf_decoder){ .file = file };
	decoder->cpus = arena_alloc(&decoder->arena, (NO_CPU + 1) * sizeof(*decoder->cpus));
	decoder->classes =
		arena_alloc(&decoder->arena, file->attributes.count * sizeof(*decoder->classes));
	for (size_t i = 0; i < file->attributes.count; i++) {
		decoder->classes[i].attribute = file->attributes.items[i];
		init_class(decoder, &decoder->classes[i], info, request);
	}
}

void perf_decoder_deinit(struct perf_decoder *decoder)
{
	arena_deinit(&decoder->arena);
	VEC_FREE(&decoder->class_by_id);
	buffer_deinit(&decoder->values);
}

static COLD const struct perf_class *look_up_class(struct perf_decoder *decoder, uint64_t id)
{
	uint32_t found = map_get(&decoder->file->attributes_by_id, id, 0);

	if (found == MAP_MISSING)
		return decoder->file->attributes.count == 1 ? decoder->classes : NULL;
	if (!decoder->class_by_id.count)
		decoder->first_id = id - MIN(id, MOST_INDEXED_IDS / 2);
	if (id - decoder->first_id < MOST_INDEXED_IDS)
		*VEC_REACH(&decoder->class_by_id, (size_t)(id - decoder->first_id)) =
			&decoder->classes[found];
	return &decoder->classes[found];
}

ALWAYS_INLINE const struct perf_class *class_of_id(struct perf_decoder *decoder, uint64_t id)
{
	uint64_t index = id - decoder->first_id;

	if (LIKELY(index < decoder->class_by_id.count && decoder->class_by_id.items[index]))
		return decoder->class_by_id.items[index];
	return look_up_class(decoder, id);
}

static void skip_counter_values(struct cursor *in, uint64_t format)
{
	unsigned times = !!(format & PERF_FORMAT_TOTAL_TIME_ENABLED) +
			 !!(format & PERF_FORMAT_TOTAL_TIME_RUNNING);
	unsigned each = 1 + !!(format & PERF_FORMAT_ID) + !!(format & FORMAT_LOST);
	uint64_t counters = format & PERF_FORMAT_GROUP ? cursor_u64(in) : 1;

	cursor_bytes(in, (times + MIN(counters, UINT16_MAX) * each) * 8);
}

/* Steps over what lies between the fixed parts and the raw record, keeping the call chain. */
static size_t skip_varying_parts(const struct perf_attribute *attribute, struct cursor in,
				 struct cursor *ret_chain)
{
	size_t size_bytes = in.left_bytes;

	if (attribute->sample_type & PERF_SAMPLE_READ)
		skip_counter_values(&in, attribute->read_format);
	if (attribute->sample_type & PERF_SAMPLE_CALLCHAIN) {
		uint64_t count = cursor_u64(&in);

		*ret_chain = cursor_take(&in, MIN(count, UINT16_MAX) * 8);
	}
	return size_bytes - in.left_bytes;
}

static arena_ref add_kernel_stack(struct chunk *chunk, struct cursor chain)
{
	struct cursor first = chain;
	size_t count = 0;
	arena_ref ref = 0;

	if (cursor_u64(&chain) != (uint64_t)PERF_CONTEXT_KERNEL)
		return 0;
	while (chain.left_bytes && cursor_u64(&chain) < (uint64_t)PERF_CONTEXT_MAX)
		count++;

	uint64_t *frames = chunk_add_array(chunk, count, &ref);
	cursor_u64(&first);
	for (size_t i = 0; i < count; i++)
		frames[i] = cursor_u64(&first);
	return ref;
}

static struct draft *begin_plain_sample(struct perf_decoder *decoder, const struct binding *binding,
					struct chunk *chunk)
{
	decoder->values.size = 0;
	for (int part = 0; binding->wants_fields && part < 2; part++) {
		value_add(&decoder->values, NULL, VALUE_STRUCT, 0);
		value_add(&decoder->values, NULL, VALUE_END, 0);
	}
	return binding_begin(binding, chunk);
}

/* NULL if the raw record does not fit in the sample. */
ALWAYS_INLINE struct draft *begin_tracepoint(struct perf_decoder *decoder,
					     const struct perf_class *class, const uint8_t *body,
					     size_t size_bytes, bool swap, struct chunk *chunk)
{
	size_t at = class->attribute.fixed_bytes;
	struct cursor chain;

	if (UNLIKELY(class->attribute.sample_type & (PERF_SAMPLE_READ | PERF_SAMPLE_CALLCHAIN)))
		at += skip_varying_parts(&class->attribute,
					 cursor_over(body + at, size_bytes - at, 0, swap), &chain);

	uint64_t raw_bytes = load_u32(body + at, swap);
	if (UNLIKELY(at + 4 + raw_bytes > size_bytes || raw_bytes < class->tracepoint->least_bytes))
		return NULL;

	struct draft *draft = tracepoint_decode(class->tracepoint, body + at + 4, (size_t)raw_bytes,
						chunk, &decoder->values);
	if (class->keeps_stack)
		draft->stack = add_kernel_stack(chunk, chain);
	return draft;
}

/* A sample's own ids are in the recorder's namespace, and a tracepoint's in the initial one. */
ALWAYS_INLINE void take_task(struct perf_decoder *decoder, const struct perf_class *class,
			     const uint8_t *ids, bool swap, struct event *event)
{
	int32_t pid = (int32_t)load_u32(ids, swap), tid = (int32_t)load_u32(ids + 4, swap);

	if (!class->tracepoint)
		event->tid = tid;
	if (LIKELY(tid == event->tid))
		event->pid = pid;
	else if (tid > 0 && event->tid > 0)
		decoder->in_pid_namespace |= ++decoder->foreign_tids > MOST_FOREIGN_TIDS;
}

ALWAYS_INLINE bool decode_sample(struct perf_decoder *decoder, const uint8_t *body,
				 size_t size_bytes, bool swap, struct chunk *chunk)
{
	const struct perf_class *class = decoder->classes;
	uint32_t id_at = class->attribute.id_at;

	if (LIKELY(id_at != PERF_ABSENT))
		class = id_at + 8 <= size_bytes ? class_of_id(decoder, load_u64(body + id_at, swap))
						: NULL;
	if (UNLIKELY(!class || class->attribute.fixed_bytes > size_bytes))
		return false;

	const struct perf_attribute *attribute = &class->attribute;
	uint64_t time_ns = attribute->time_at == PERF_ABSENT
				   ? decoder->newest_ns
				   : load_u64(body + attribute->time_at, swap);
	uint32_t cpu = attribute->cpu_at == PERF_ABSENT ? NO_CPU
							: load_u32(body + attribute->cpu_at, swap);
	struct perf_cpu *state = &decoder->cpus[MIN(cpu, NO_CPU)];

	if (class->binding->wanted || UNLIKELY(!state->has_given_event)) {
		struct draft *draft =
			LIKELY(class->tracepoint)
				? begin_tracepoint(decoder, class, body, size_bytes, swap, chunk)
				: begin_plain_sample(decoder, class->binding, chunk);

		if (UNLIKELY(!draft))
			return false;
		draft->event.time_ns = time_ns;
		draft->event.cpu = (uint16_t)MIN(cpu, NO_CPU);
		if (attribute->tid_at != PERF_ABSENT)
			take_task(decoder, class, body + attribute->tid_at, swap, &draft->event);
		binding_commit(class->binding, draft, chunk, &decoder->values);
		state->has_given_event = true;
	}
	state->last_ns = time_ns;
	decoder->newest_ns = MAX(decoder->newest_ns, time_ns);
	chunk_count_event(chunk, time_ns);
	return true;
}

struct trailer {
	uint64_t time_ns; /* 0 for what perf made up at the start */
	uint32_t cpu;
};

/* Cuts the trailer off the record. */
static struct trailer take_trailer(struct perf_decoder *decoder, struct cursor *in)
{
	const struct perf_attribute *attribute = &decoder->classes->attribute;
	const uint8_t *end = in->at + in->left_bytes;
	struct trailer trailer = { 0, NO_CPU };

	if (attribute->trailer_id_at <= in->left_bytes) {
		const struct perf_class *class =
			class_of_id(decoder, load_u64(end - attribute->trailer_id_at, in->swap));

		attribute = class ? &class->attribute : attribute;
	}
	if (attribute->trailer_bytes > in->left_bytes)
		return trailer;
	if (attribute->trailer_time_at != PERF_ABSENT)
		trailer.time_ns = load_u64(end - attribute->trailer_time_at, in->swap);
	if (attribute->trailer_cpu_at != PERF_ABSENT && trailer.time_ns)
		trailer.cpu = MIN(load_u32(end - attribute->trailer_cpu_at, in->swap), NO_CPU);
	in->left_bytes -= attribute->trailer_bytes;
	return trailer;
}

static void decode_task_record(struct perf_decoder *decoder, uint32_t type, struct cursor in,
			       struct chunk *chunk)
{
	struct trailer trailer = take_trailer(decoder, &in);
	int32_t pid = (int32_t)cursor_u32(&in);

	if (type == PERF_RECORD_COMM) {
		int32_t tid = (int32_t)cursor_u32(&in);

		chunk_add_sideband(chunk, EV_RENAME, trailer.time_ns, trailer.cpu)->subject =
			(struct subject_fields){ tid, pid,
						 chunk_add_text(chunk, in.at, in.left_bytes) };
		return;
	}

	int32_t parent_pid = (int32_t)cursor_u32(&in), tid = (int32_t)cursor_u32(&in);
	int32_t parent_tid = (int32_t)cursor_u32(&in);
	if (type == PERF_RECORD_EXIT)
		chunk_add_sideband(chunk, EV_EXIT, trailer.time_ns, trailer.cpu)->subject =
			(struct subject_fields){ .tid = tid, .pid = pid };
	else if (!trailer.time_ns && !cursor_u64(&in))
		chunk_add_sideband(chunk, EV_KNOWN_TASK, 0, NO_CPU)->known_task =
			(struct known_task_fields){ tid, pid, pid == tid ? parent_pid : NO_TID };
	else
		chunk_add_sideband(chunk, EV_FORK, trailer.time_ns, trailer.cpu)->fork =
			(struct fork_fields){ parent_tid, parent_pid, tid, pid,
					      .source = FORK_FROM_SIDEBAND };
}

/* The record is written when there is room again, so the gap lies before it. */
static void decode_lost(struct perf_decoder *decoder, uint32_t type, struct cursor in,
			struct chunk *chunk)
{
	struct trailer trailer = take_trailer(decoder, &in);

	if (type == PERF_RECORD_LOST)
		cursor_u64(&in); /* the id of one event that uses the buffer */

	uint64_t count = cursor_u64(&in);
	if (type == PERF_RECORD_LOST) {
		uint64_t begin_ns = decoder->cpus[trailer.cpu].last_ns;

		decoder->lost_in_gaps += count;
		chunk_add_loss(chunk, trailer.cpu, begin_ns,
			       (struct loss_fields){ trailer.time_ns, count, LOSS_DISCARDED });
		return;
	}

	/* perf's closing totals repeat those drops, and add any that no LOST record came to tell.
	 */
	uint64_t repeated = MIN(count, decoder->lost_in_gaps);
	decoder->lost_in_gaps -= repeated;
	if (count > repeated)
		chunk_add_loss(chunk, trailer.cpu, trailer.time_ns ?: decoder->newest_ns,
			       (struct loss_fields){ 0, count - repeated, LOSS_DISCARDED });
}

static bool decode_other(struct perf_decoder *decoder, const uint8_t *record, size_t size_bytes,
			 struct chunk *chunk)
{
	struct cursor in = cursor_over(record, size_bytes, 0, decoder->file->swap);
	uint32_t type = cursor_u32(&in);
	uint16_t misc = cursor_u16(&in);

	cursor_u16(&in);
	switch (type) {
	case PERF_RECORD_COMM:
	case PERF_RECORD_FORK:
	case PERF_RECORD_EXIT:
		if (!decoder->in_pid_namespace)
			decode_task_record(decoder, type, in, chunk);
		return true;
	case PERF_RECORD_LOST:
	case PERF_RECORD_LOST_SAMPLES:
		if (type == PERF_RECORD_LOST || !(misc & LOST_SAMPLES_BY_BPF_FILTER))
			decode_lost(decoder, type, in, chunk);
		return true;
	case PERF_USER_FINISHED_ROUND:
		/* A buffer drained early in one round can hold, in the next, what is older than
		 * this. */
		chunk->horizon_ns = decoder->newest_at_last_round_ns;
		decoder->newest_at_last_round_ns = decoder->newest_ns;
		return true;
	case PERF_USER_TRACING_DATA:
	case PERF_USER_AUXTRACE:
	case PERF_USER_COMPRESSED:
	case PERF_USER_COMPRESSED2:
		return false;
	default:
		return true;
	}
}

ALWAYS_INLINE size_t decode_records(struct perf_decoder *decoder, const uint8_t *bytes,
				    size_t size_bytes, bool swap, struct chunk *chunk)
{
	size_t used = 0;

	while (size_bytes - used >= PERF_RECORD_HEADER_BYTES && !chunk_is_full(chunk)) {
		const uint8_t *record = bytes + used;
		size_t record_bytes = load_u16(record + 6, swap);

		if (UNLIKELY(record_bytes < PERF_RECORD_HEADER_BYTES ||
			     record_bytes > size_bytes - used))
			break;
		if (LIKELY(load_u32(record, swap) == PERF_RECORD_SAMPLE)
			    ? !decode_sample(decoder, record + PERF_RECORD_HEADER_BYTES,
					     record_bytes - PERF_RECORD_HEADER_BYTES, swap, chunk)
			    : !decode_other(decoder, record, record_bytes, chunk))
			break;
		used += record_bytes;
	}
	return used;
}

size_t perf_decode_records(struct perf_decoder *decoder, const uint8_t *bytes, size_t size_bytes,
			   struct chunk *chunk)
{
	if (decoder->file->swap)
		return decode_records(decoder, bytes, size_bytes, true, chunk);
	return decode_records(decoder, bytes, size_bytes, false, chunk);
}
