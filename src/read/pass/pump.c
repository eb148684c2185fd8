#include "read/pass/pump.h"

#include <pthread.h>
#include <signal.h>

#include "base/cache.h"
#include "base/tournament.h"
#include "read/binding/binding.h"

#define SLAB_BYTES (2 * MIB)
#define LARGEST_CHUNK_BYTES (256 * KIB)
#define SMALLEST_CHUNK_BYTES (8 * KIB)
#define READY_BUDGET_BYTES (16 * MIB)
#define DEEP_BUDGET_BYTES (64 * MIB)
#define SLAB_EVENTS_AHEAD 16
#define READY_PER_LANE 8
/* A last record may be followed by a loss record, and a draft overlays the slots after it. */
#define SPARE_EVENTS (sizeof(struct draft) / sizeof(struct event) + 2)

struct lane {
	struct producer *producer;
	struct filled_chunk *oldest, *newest;
	size_t ready;
	uint64_t horizon_ns;
	bool has_begun, busy, finished;
};

struct pump {
	pthread_mutex_t lock;
	pthread_cond_t room_made, chunk_filled;
	VEC(struct lane) lanes;
	struct tournament with_room, deep; /* the lanes that could be filled, by horizon */
	VEC(pthread_t) workers;
	size_t sleeping_workers;
	bool taker_waits, stopping;

	size_t chunk_bytes, ready_limit;
	size_t chunks_in_use;
	struct filled_chunk *unused;
	VEC(struct filled_chunk *) all_chunks;
	VEC(char *) slabs;
};

/* After any change to the lane. */
static void rank_lane(struct pump *pump, const struct lane *lane)
{
	size_t number = (size_t)(lane - pump->lanes.items);
	bool is_free = !lane->busy && !lane->finished;

	tournament_set(&pump->with_room, number, is_free && lane->ready < pump->ready_limit,
		       lane->horizon_ns);
	if (lane->producer->has_deep_rounds)
		tournament_set(&pump->deep, number, is_free, lane->horizon_ns);
}

static struct filled_chunk *get_unused_chunk(struct pump *pump)
{
	struct filled_chunk *filled = pump->unused;
	size_t place = pump->all_chunks.count % (SLAB_BYTES / pump->chunk_bytes);

	pump->chunks_in_use++;
	if (filled) {
		pump->unused = filled->next;
		return filled;
	}
	if (!place)
		VEC_PUSH(&pump->slabs, memory_map(SLAB_BYTES));
	filled = NEW(struct filled_chunk);
	filled->chunk.events = (void *)(VEC_LAST(&pump->slabs) + place * pump->chunk_bytes);
	VEC_PUSH(&pump->all_chunks, filled);
	return filled;
}

static void reset_chunk(struct chunk *chunk, size_t size_bytes, uint64_t horizon_ns)
{
	warning_list_deinit(&chunk->warnings);
	*chunk = (struct chunk){ .events = chunk->events,
				 .capacity = size_bytes / sizeof(struct event) - SPARE_EVENTS,
				 .arena = chunk->arena,
				 .horizon_ns = horizon_ns,
				 .first_ns = UINT64_MAX };
	/* Offset 0 means "absent". */
	chunk->arena.size = 0;
	buffer_add_char(&chunk->arena, '\0');
}

static void survey_chunk(struct filled_chunk *filled)
{
	const struct event *begin = filled->chunk.events, *end = begin + filled->chunk.count;
	uint64_t previous_ns = 0;
	uint32_t cpu_count = 0;

	filled->seen = NO_KINDS;
	filled->run_ends.count = 0;
	for (const struct event *event = begin; event < end; event++) {
		if (UNLIKELY(event->time_ns < previous_ns))
			VEC_PUSH(&filled->run_ends, (uint32_t)(event - begin));
		previous_ns = event->time_ns;
		if (LIKELY(!(event->flags & EVENT_SIDEBAND)))
			filled->seen.has[event->kind] = true;
		if (UNLIKELY(event->cpu >= cpu_count) && event->cpu != NO_CPU)
			cpu_count = event->cpu + 1u;
	}
	if (begin < end)
		VEC_PUSH(&filled->run_ends, (uint32_t)(end - begin));
	filled->cpu_count = cpu_count;
}

/* The model's thread could find them too, but it is the busier one. */
static void note_coming_addresses(struct chunk *chunk)
{
	struct event *slab_events[LARGEST_CHUNK_BYTES / sizeof(struct event)];
	size_t count = 0;

	_Static_assert(EV_SLAB_FREE == EV_SLAB_ALLOC + 1, "one comparison finds both");
	for (struct event *event = chunk->events, *end = event + chunk->count; event < end;
	     event++) {
		slab_events[count] = event;
		count += (uint8_t)(event->kind - EV_SLAB_ALLOC) < 2;
	}
	for (size_t i = SLAB_EVENTS_AHEAD; i < count; i++)
		slab_events[i - SLAB_EVENTS_AHEAD]->slab.coming_address =
			slab_events[i]->slab.address;
}

/*
 * Called with the lock held, which it drops while it decodes. A worker decodes into `own` events,
 * which stay in its cache, and into a chunk on its stack, which shares no line with the merge's.
 */
static void fill_one_chunk(struct pump *pump, struct lane *lane, struct event *own)
{
	struct filled_chunk *filled = get_unused_chunk(pump);

	lane->busy = true;
	rank_lane(pump, lane);
	pthread_mutex_unlock(&pump->lock);
	/* The merge cannot start before it has a chunk of every lane, so the first are small. */
	reset_chunk(&filled->chunk, lane->has_begun ? pump->chunk_bytes : SMALLEST_CHUNK_BYTES,
		    lane->horizon_ns);

	struct chunk chunk = filled->chunk;
	struct event *shared = chunk.events;
	chunk.events = own ?: shared;
	filled->error = lane->producer->fill(lane->producer, &chunk);
	filled->chunk = chunk;
	survey_chunk(filled);
	if (filled->seen.has[EV_SLAB_ALLOC] || filled->seen.has[EV_SLAB_FREE])
		note_coming_addresses(&chunk);
	if (own)
		copy_past_cache(shared, own, chunk.count);
	filled->chunk.events = shared;
	pthread_mutex_lock(&pump->lock);

	filled->next = NULL;
	*(lane->ready++ ? &lane->newest->next : &lane->oldest) = filled;
	lane->newest = filled;
	lane->horizon_ns = filled->chunk.horizon_ns;
	lane->finished = filled->chunk.is_last || filled->error;
	lane->has_begun = true;
	lane->busy = false;
	rank_lane(pump, lane);
}

/* The merge will ask first for the lane that is furthest behind. */
static struct lane *most_urgent_lane(const struct pump *pump)
{
	struct standing urgent = tournament_winner(&pump->with_room);

	if (pump->chunks_in_use * pump->chunk_bytes < DEEP_BUDGET_BYTES)
		urgent = standing_better(urgent, tournament_winner(&pump->deep));
	return urgent.entrant == NO_ENTRANT ? NULL : &pump->lanes.items[urgent.entrant];
}

static void *work(void *argument)
{
	struct pump *pump = argument;
	CLEANUP(freep) char *memory = memory_new(1, pump->chunk_bytes + CACHE_LINE_BYTES);
	struct event *own = (void *)(uintptr_t)align_up((uintptr_t)memory, CACHE_LINE_BYTES);

	pthread_mutex_lock(&pump->lock);
	while (!pump->stopping) {
		struct lane *lane = most_urgent_lane(pump);

		if (lane) {
			fill_one_chunk(pump, lane, own);
			if (pump->taker_waits)
				pthread_cond_signal(&pump->chunk_filled);
		} else {
			pump->sleeping_workers++;
			pthread_cond_wait(&pump->room_made, &pump->lock);
			pump->sleeping_workers--;
		}
	}
	pthread_mutex_unlock(&pump->lock);
	return NULL;
}

/* Signals stay with the main thread. A worker that cannot start only costs speed. */
static void start_workers(struct pump *pump, size_t count)
{
	sigset_t all, before;
	pthread_t worker;

	sigfillset(&all);
	pthread_sigmask(SIG_BLOCK, &all, &before);
	while (pump->workers.count < count && pthread_create(&worker, NULL, work, pump) == 0)
		VEC_PUSH(&pump->workers, worker);
	pthread_sigmask(SIG_SETMASK, &before, NULL);
}

struct pump *pump_new(const struct producer_set *set, unsigned jobs)
{
	struct pump *pump = NEW(struct pump);
	size_t lanes = MAX(set->producers.count, 1);

	pthread_mutex_init(&pump->lock, NULL);
	pthread_cond_init(&pump->room_made, NULL);
	pthread_cond_init(&pump->chunk_filled, NULL);
	VEC_FOR_EACH(producer, &set->producers)
		VEC_ADD(&pump->lanes)->producer = *producer;

	/* The size of a chunk must not depend on the number of jobs: results could. */
	pump->chunk_bytes = LARGEST_CHUNK_BYTES;
	while (pump->chunk_bytes > SMALLEST_CHUNK_BYTES &&
	       pump->chunk_bytes * lanes * 2 > READY_BUDGET_BYTES)
		pump->chunk_bytes /= 2;
	pump->ready_limit = MIN(READY_BUDGET_BYTES / pump->chunk_bytes / lanes + 1, READY_PER_LANE);
	tournament_init(&pump->with_room, lanes);
	tournament_init(&pump->deep, lanes);
	VEC_FOR_EACH(lane, &pump->lanes)
		rank_lane(pump, lane);
	start_workers(pump, MIN(MAX(jobs, 1) - 1, lanes));
	return pump;
}

void pump_free(struct pump *pump)
{
	if (!pump)
		return;
	pthread_mutex_lock(&pump->lock);
	pump->stopping = true;
	pthread_cond_broadcast(&pump->room_made);
	pthread_mutex_unlock(&pump->lock);
	VEC_FOR_EACH(worker, &pump->workers)
		pthread_join(*worker, NULL);

	VEC_FOR_EACH(filled, &pump->all_chunks) {
		buffer_deinit(&(*filled)->chunk.arena);
		warning_list_deinit(&(*filled)->chunk.warnings);
		error_free((*filled)->error);
		VEC_FREE(&(*filled)->run_ends);
		free(*filled);
	}
	VEC_FOR_EACH(slab, &pump->slabs)
		memory_unmap(*slab, SLAB_BYTES);
	VEC_FREE(&pump->slabs);
	VEC_FREE(&pump->all_chunks);
	VEC_FREE(&pump->workers);
	VEC_FREE(&pump->lanes);
	tournament_deinit(&pump->with_room);
	tournament_deinit(&pump->deep);
	pthread_cond_destroy(&pump->chunk_filled);
	pthread_cond_destroy(&pump->room_made);
	pthread_mutex_destroy(&pump->lock);
	free(pump);
}

struct filled_chunk *pump_take(struct pump *pump, size_t producer)
{
	struct lane *lane = &pump->lanes.items[producer];

	pthread_mutex_lock(&pump->lock);
	while (!lane->ready) {
		struct lane *to_fill = lane->busy ? most_urgent_lane(pump) : lane;

		if (to_fill) {
			fill_one_chunk(pump, to_fill, NULL);
		} else {
			pump->taker_waits = true;
			pthread_cond_wait(&pump->chunk_filled, &pump->lock);
			pump->taker_waits = false;
		}
	}

	struct filled_chunk *filled = lane->oldest;
	lane->oldest = filled->next;
	lane->ready--;
	rank_lane(pump, lane);

	/* Waking a thread costs as much as many events, so let some room build up first. */
	if (pump->sleeping_workers && lane->ready <= pump->ready_limit / 2)
		pthread_cond_signal(&pump->room_made);
	pthread_mutex_unlock(&pump->lock);
	return filled;
}

void pump_give_back(struct pump *pump, struct filled_chunk *filled)
{
	pthread_mutex_lock(&pump->lock);
	filled->next = pump->unused;
	pump->unused = filled;
	pump->chunks_in_use--;
	if (pump->sleeping_workers &&
	    pump->chunks_in_use * pump->chunk_bytes ==
		    DEEP_BUDGET_BYTES - READY_PER_LANE * pump->chunk_bytes)
		pthread_cond_signal(&pump->room_made);
	pthread_mutex_unlock(&pump->lock);
}
