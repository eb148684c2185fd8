/*
 * What a trace format must provide.
 *
 * A reader is an open trace. For each pass over it, it makes producers: parts of the trace that
 * can be decoded independently, such as the streams of a CTF trace. A producer fills chunks of
 * events on any thread, but on one at a time. Its events need not be in time order; with each
 * chunk it promises a horizon, and everything before the horizons can be put in order.
 *
 * What goes into a chunk must depend on the trace alone, so that results do not depend on timing.
 */
#pragma once

#include "base/bytes.h"
#include "base/error.h"
#include "read/container/scratch.h"
#include "read/trace_info.h"

/* Where a field can lie, in the order in which a bare name is looked for. */
enum field_scope {
	SCOPE_PAYLOAD,
	SCOPE_EVENT_CONTEXT,
	SCOPE_STREAM_CONTEXT, /* other formats than CTF have only this context, and the payload */
	SCOPE_HEADER,
	SCOPE_PACKET_CONTEXT,
	SCOPE_PACKET_HEADER,
	FIELD_SCOPE_COUNT
};

extern const char *const field_scope_names[FIELD_SCOPE_COUNT];

/*
 * Picks events by name, whatever their kind. It is called on any thread. A reader may list only the
 * fields that it wants. CTF lists a VALUE_STRUCT for each scope with any, named by
 * field_scope_names, with the payload last; an enumeration is followed by its label, which has no
 * name.
 */
struct class_picker {
	const void *context;
	bool (*wants_class)(const void *context, const char *name);
	bool (*wants_field)(const void *context, const char *name);
	bool wants_hidden_fields; /* of headers and packets, if the event has one of the same name
				   */
	bool decodes_calls; /* the picked events of system calls come with their kinds and `args` */
};

/* What a pass wants. Events that it does not want are counted and stepped over. */
struct read_request {
	struct kind_set kinds;
	bool stacks;		 /* of allocations */
	bool switch_stacks;	 /* of the tasks that are switched out */
	bool cache_names;	 /* of slab events */
	bool every_event;	 /* whatever its kind, and with its name */
	bool fields;		 /* with all their fields too... */
	const text_list *names;	 /* ...if the name matches one of these globs, or there are none */
	uint64_t fields_from_ns; /* earlier events may come without them */
	struct class_picker picker; /* these events too, with their names */
	bool picked_fields;	    /* never together with `fields` */
};

static inline bool read_request_wants_stacks(const struct read_request *request)
{
	return request->stacks || request->switch_stacks;
}

static inline bool read_request_keeps_stack(const struct read_request *request,
					    enum event_kind kind)
{
	return kind == EV_SWITCH || kind == EV_CONTENTION_BEGIN
		       ? request->switch_stacks
		       : request->stacks && KINDS(EV_SLAB_ALLOC, EV_SLAB_BULK_ALLOC, EV_PAGE_ALLOC,
						  EV_VMALLOC, EV_POOL_PAGE)
						    .has[kind];
}

struct chunk {
	struct event *events; /* with room for a struct draft after the last */
	size_t count, capacity;
	struct buffer arena; /* in a pass, LOAD_SLACK_BYTES after it may be read */
	struct buffer guess; /* what a producer needs in order to adopt it */

	uint64_t horizon_ns; /* later chunks hold nothing older; it starts as the last chunk's */
	bool is_last;

	/* Of the events that chunk_survey() has looked at, or a decoder has vouched for. */
	size_t surveyed;
	VEC(uint32_t) run_begins; /* where the time goes back */
	struct kind_set seen;
	uint32_t cpu_count;

	/* Of every event read, wanted or not. */
	uint64_t events_read;
	uint64_t first_ns, last_ns;
	uint64_t bytes_read;
	warning_list warnings;
};

/* Frees all but its events. */
void chunk_deinit(struct chunk *chunk);

/* Looks at the events that have come since the last time, up to before `end`. */
void chunk_survey(struct chunk *chunk, size_t end);

/*
 * Saves that look for the events from `first` on. They are in time order, on one CPU and no
 * sideband, and the decoder has put their kinds in `seen`.
 */
static inline void chunk_vouch(struct chunk *chunk, size_t first)
{
	if (first == chunk->count)
		return;
	chunk_survey(chunk, first + 1);
	chunk->surveyed = chunk->count;
}

/* For a caller that does not keep the events. The facts stay. */
static inline void chunk_drop_events(struct chunk *chunk)
{
	chunk->events_read = chunk->count = chunk->surveyed = 0;
	chunk->arena.size = chunk->run_begins.count = 0;
}

static inline size_t chunk_most_events(const struct chunk *chunk)
{
	return chunk->capacity - 2;
}

/* Bounding the events read, and not only those kept, lets the horizon advance when few are. */
static inline uint64_t chunk_may_read(const struct chunk *chunk)
{
	return 8 * chunk->capacity - MIN(chunk->events_read, 8 * chunk->capacity);
}

static inline bool chunk_arena_is_full(const struct chunk *chunk)
{
	return chunk->arena.size >= 256 * chunk->capacity;
}

static inline bool chunk_is_full(const struct chunk *chunk)
{
	return chunk->count >= chunk_most_events(chunk) || !chunk_may_read(chunk) ||
	       chunk_arena_is_full(chunk);
}

ALWAYS_INLINE void chunk_count_event(struct chunk *chunk, uint64_t time_ns)
{
	chunk->events_read++;
	chunk->first_ns = MIN(chunk->first_ns, time_ns);
	chunk->last_ns = MAX(chunk->last_ns, time_ns);
}

/* A chunk that is not full has room for three records. The payload starts zeroed. */
static inline struct event *chunk_add_sideband(struct chunk *chunk, enum event_kind kind,
					       uint64_t time_ns, uint32_t cpu)
{
	struct event *event = &chunk->events[chunk->count++];

	*event = (struct event){ .time_ns = time_ns,
				 .tid = NO_TID,
				 .pid = NO_TID,
				 .cpu = (uint16_t)MIN(cpu, NO_CPU),
				 .kind = (uint8_t)kind,
				 .flags = EVENT_SIDEBAND,
				 .payload = { 0 } };
	return event;
}

/* Its time is where the gap starts, so that the model hears of it before anything spans it. */
static inline void chunk_add_loss(struct chunk *chunk, uint32_t cpu, uint64_t begin_ns,
				  struct loss_fields loss)
{
	loss.end_ns = MAX(loss.end_ns, begin_ns);
	chunk_add_sideband(chunk, EV_LOSS, begin_ns, cpu)->loss = loss;
}

/* The text may hold a NUL earlier, and need not end with one. */
ALWAYS_INLINE arena_ref chunk_add_text(struct chunk *chunk, const void *text, size_t size_bytes)
{
	arena_ref ref = (arena_ref)chunk->arena.size;
	char *copy = buffer_reserve(&chunk->arena, size_bytes + 1);

	memcpy(copy, text, size_bytes);
	copy[size_bytes] = '\0';
	chunk->arena.size += size_bytes + 1;
	return ref;
}

/* The same, and quicker, for a text that is followed by LOAD_SLACK_BYTES that may be read. */
ALWAYS_INLINE arena_ref chunk_add_padded_text(struct chunk *chunk, const uint8_t *text,
					      size_t size_bytes)
{
	arena_ref ref = (arena_ref)chunk->arena.size;
	char *copy = buffer_reserve(&chunk->arena, size_bytes + LOAD_SLACK_BYTES + 1);
	size_t at = 0;

	do {
		memcpy(copy + at, text + at, LOAD_SLACK_BYTES);
		at += LOAD_SLACK_BYTES;
	} while (at < size_bytes);
	copy[size_bytes] = '\0';
	chunk->arena.size += size_bytes + 1;
	return ref;
}

/* Aligned to 8 and not initialised. The pointer holds until the arena grows again. */
ALWAYS_INLINE void *chunk_alloc(struct chunk *chunk, size_t size_bytes, arena_ref *ret)
{
	buffer_reserve(&chunk->arena, size_bytes + 8);
	*ret = (arena_ref)align_up(chunk->arena.size, 8);
	chunk->arena.size = *ret + size_bytes;
	return chunk->arena.data + *ret;
}

static inline uint64_t *chunk_add_array(struct chunk *chunk, size_t count, arena_ref *ret)
{
	struct integer_array *array = chunk_alloc(chunk, (count + 1) * sizeof(uint64_t), ret);

	array->count = count;
	return array->items;
}

struct window;

/* How far a producer that guesses has come. */
struct piece_place {
	uint64_t piece;
	uint64_t piece_count; /* 0 once guesses are of no use */
	bool awaits_guess;    /* it is at the piece's start, and adopt() must come before fill() */
};

struct producer {
	/*
	 * Adds events until the chunk is full, or sets is_last. Damage gives a warning and a loss
	 * record; an error ends the pass. The first event of each CPU is kept even if it is not
	 * wanted, as it may say which task ran there.
	 */
	struct error *(*fill)(struct producer *producer, struct chunk *chunk);
	void (*free)(struct producer *producer);

	bool has_one_cpu;
	bool has_deep_rounds; /* it is the only one, and its horizon can lag by many chunks */

	/*
	 * Optional, so that all threads can decode one file. It is cut into numbered pieces. A
	 * guess is the start of a piece, decoded with no knowledge of what came before: it changes
	 * nothing in the producer, and can run beside any other call. adopt() then checks it, and
	 * is quick. It makes the chunk the producer's next, or refuses it. fill() does what is left
	 * of a piece.
	 */
	void (*guess)(const struct producer *producer, uint64_t piece, struct window *window,
		      struct chunk *chunk);
	bool (*adopt)(struct producer *producer, struct chunk *chunk);
	struct piece_place progress;
};

/* The producers of one pass. `shared` is the reader's, and is freed after them. */
struct producer_set {
	VEC(struct producer *) producers;
	void *shared;
	void (*free_shared)(void *shared);
};

void producer_set_deinit(struct producer_set *set);

/* All producers' read buffers share one budget. */
size_t read_window_bytes(size_t producer_count);

/* By the times that the kernel's streams declare, whether or not an event lies there. */
struct stream_spans {
	uint64_t latest_begin_ns;
	uint64_t earliest_end_ns, latest_end_ns; /* 0 if unknown */
};

/* Records in memory, in the format of an open trace, and all that there are of their time. */
struct installment {
	uint64_t begin_ns, end_ns;
	struct buffer records;
};

/* A format's open function hands this over before anything can fail, so it is freed half-built too.
 */
struct reader {
	/* The request outlives the producers. */
	struct error *(*start)(struct reader *reader, const struct read_request *request,
			       struct producer_set *ret);
	void (*free)(struct reader *reader);
	/* NULL if the format does not tell. *ret starts zeroed. */
	struct error *(*find_spans)(struct reader *reader, struct stream_spans *ret);
	/*
	 * For a trace that is still being recorded; NULL if the format cannot be. Passes now give
	 * just this one, which they borrow, and with the first one also what held at the start.
	 */
	void (*go_on)(struct reader *reader, const struct installment *installment);

	/* From the source, once open: whoever reads translates the paths in messages with it. */
	const struct scratch *scratch;
};
