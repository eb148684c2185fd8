#include "read/pass/cutter.h"

#define PRODUCER_SHIFT 44
/* Enough to make each hand-over of a model's state rare, and few enough to stay in the cache. */
#ifndef IS_FUZZING
#define SLICE_EVENTS 8192
#else
#define SLICE_EVENTS 8
#endif
#define LEAST_CHUNK_WEIGHT 64

static const struct position never = { UINT64_MAX, UINT64_MAX };

static void find_horizon(struct cutter *cutter)
{
	struct standing oldest = tournament_winner(&cutter->unfinished);

	cutter->lagging = oldest.entrant;
	cutter->horizon = never;
	if (oldest.entrant != NO_ENTRANT)
		cutter->horizon =
			(struct position){ oldest.key,
					   (uint64_t)oldest.entrant << PRODUCER_SHIFT |
						   cutter->feeds.items[oldest.entrant].runs_taken };
}

void cutter_init(struct cutter *cutter, struct pump *pump, size_t producer_count,
		 const struct scratch *scratch)
{
	*cutter = (struct cutter){ pump, scratch, .first_ns = UINT64_MAX };
	tournament_init(&cutter->unfinished, producer_count);
	for (size_t producer = 0; producer < producer_count; producer++) {
		VEC_ADD(&cutter->feeds);
		tournament_set(&cutter->unfinished, producer, true, 0);
	}
	find_horizon(cutter);
}

void cutter_deinit(struct cutter *cutter)
{
	warning_list_deinit(&cutter->facts.warnings);
	error_free(cutter->error);
	VEC_FREE(&cutter->feeds);
	tournament_deinit(&cutter->unfinished);
	VEC_FREE(&cutter->runs);
	VEC_FREE(&cutter->unused_runs);
	VEC_FREE(&cutter->waiting);
	VEC_FREE(&cutter->chosen);
	VEC_FREE(&cutter->chosen_ends);
}

static void add_facts(struct cutter *cutter, struct filled_chunk *filled)
{
	struct pass_facts *facts = &cutter->facts;
	struct chunk *chunk = &filled->chunk;

	cutter->first_ns = MIN(cutter->first_ns, chunk->first_ns);
	facts->events_read += chunk->events_read;
	facts->bytes_read += chunk->bytes_read;
	facts->end_ns = MAX(facts->end_ns, chunk->last_ns);
	facts->cpu_count = MAX(facts->cpu_count, chunk->cpu_count);
	kinds_add(&facts->seen, chunk->seen);
	scratch_translate_warnings(cutter->scratch, &chunk->warnings);
	warning_list_append(&facts->warnings, &chunk->warnings);
}

/* Gives how many there were. */
static uint64_t clamp_late_events(const struct event_span *run, uint64_t least_ns)
{
	uint64_t count = 0;

	for (struct event *at = run->begin; at < run->end && at->time_ns < least_ns; at++) {
		count += !(at->flags & EVENT_SIDEBAND);
		at->time_ns = least_ns;
	}
	return count;
}

static void let_wait(struct cutter *cutter, size_t number)
{
	const struct event_span *run = &cutter->runs.items[number];

	heap_push(&cutter->waiting,
		  (struct heap_item){ { run->begin->time_ns, run->rank }, number });
}

static void add_run(struct cutter *cutter, struct event_span run)
{
	size_t number = cutter->unused_runs.count
				? cutter->unused_runs.items[--cutter->unused_runs.count]
				: cutter->runs.count;

	*VEC_REACH(&cutter->runs, number) = run;
	let_wait(cutter, number);
}

/* Takes the next chunk of the lagging producer. False if it is not ready. */
static bool advance_horizon(struct cutter *cutter, unsigned member)
{
	size_t producer = cutter->lagging;
	struct feed *feed = &cutter->feeds.items[producer];
	struct filled_chunk *filled = pump_take(cutter->pump, producer);

	if (!filled)
		return false;
	if (filled->error) {
		cutter->error = scratch_translate_error(cutter->scratch, TAKE(filled->error));
		cutter->lagging = NO_PRODUCER;
		return true;
	}
	add_facts(cutter, filled);

	const struct chunk *chunk = &filled->chunk;
	filled->users = chunk->count ? chunk->run_begins.count + 1 : 0;

	struct event_span run = { .end = chunk->events,
				  .arena = chunk->arena.data,
				  .filled = filled };
	for (size_t i = 0; i < filled->users; i++) {
		run.begin = run.end;
		run.decoded_end = run.end =
			chunk->events +
			(i + 1 < filled->users ? chunk->run_begins.items[i] : chunk->count);
		run.rank = (uint64_t)producer << PRODUCER_SHIFT | feed->runs_taken++;
		cutter->facts.late_events += clamp_late_events(&run, feed->horizon_ns);
		add_run(cutter, run);
	}
	feed->horizon_ns = MAX(feed->horizon_ns, chunk->horizon_ns);
	tournament_set(&cutter->unfinished, producer, !chunk->is_last, feed->horizon_ns);
	find_horizon(cutter);
	if (!filled->users)
		pump_give_back(cutter->pump, member, filled);
	return true;
}

enum cutter_state cutter_start(struct cutter *cutter, unsigned member)
{
	struct pass_facts *facts = &cutter->facts;

	while (cutter->lagging != NO_PRODUCER &&
	       (!facts->events_read || cutter->horizon.time_ns < cutter->first_ns))
		if (!advance_horizon(cutter, member))
			return CUTTER_AWAITS_CHUNK;
	facts->begin_ns = cutter->first_ns == UINT64_MAX ? 0 : cutter->first_ns;
	return CUTTER_READY;
}

static struct position first_waiting(const struct cutter *cutter)
{
	return cutter->waiting.count ? cutter->waiting.items[0].position : never;
}

enum cutter_state cutter_find_first(struct cutter *cutter, unsigned member)
{
	while (!comes_before(first_waiting(cutter), cutter->horizon)) {
		if (cutter->lagging == NO_PRODUCER)
			return CUTTER_HAS_NONE;
		if (!advance_horizon(cutter, member))
			return CUTTER_AWAITS_CHUNK;
	}
	return CUTTER_READY;
}

const struct event_span *cutter_first_run(const struct cutter *cutter)
{
	return &cutter->runs.items[cutter->waiting.items[0].run];
}

static struct position earlier_of(struct position a, struct position b)
{
	return comes_before(a, b) ? a : b;
}

static void choose_first_run(struct cutter *cutter)
{
	size_t number = cutter->waiting.items[0].run;
	const struct event_span *run = &cutter->runs.items[number];

	heap_pop(&cutter->waiting);
	VEC_PUSH(&cutter->chosen, number);
	heap_push(&cutter->chosen_ends,
		  (struct heap_item){ { run->end[-1].time_ns, run->rank }, number });
}

/* In events. The last run of a chunk stands for its other memory too. */
static size_t weigh(const struct event_span *run)
{
	const struct chunk *chunk = &run->filled->chunk;
	size_t events = (size_t)(run->end - run->begin);

	if (run->end != chunk->events + chunk->count)
		return events;
	return MAX(events, LEAST_CHUNK_WEIGHT) + chunk->arena.size / (4 * sizeof(struct event));
}

/* Whether enough events lie in runs that end before the cut. If so, the cut follows the last. */
static bool has_enough(struct cutter *cutter)
{
	position_heap *ends = &cutter->chosen_ends;

	while (ends->count && comes_before(ends->items[0].position, cutter->cut)) {
		struct heap_item last = ends->items[0];
		const struct event_span *run = &cutter->runs.items[last.run];

		heap_pop(ends);
		cutter->whole_events += weigh(run);
		if (cutter->whole_events >= SLICE_EVENTS) {
			cutter->cut = (struct position){ last.position.time_ns, run->rank + 1 };
			return true;
		}
	}
	return false;
}

static uint64_t furthest_edge_ns(const struct cutter *cutter)
{
	if (!cutter->chosen.count)
		return UINT64_MAX;
	return add_saturating(cutter->runs.items[cutter->chosen.items[0]].begin->time_ns,
			      LONGEST_SLICE_NS);
}

enum cutter_state cutter_choose(struct cutter *cutter, uint64_t edge_ns, unsigned member)
{
	while (cutter->whole_events < SLICE_EVENTS) {
		struct position edge = { MIN(edge_ns, furthest_edge_ns(cutter)), 0 };
		struct position limit = earlier_of(cutter->horizon, edge);

		cutter->cut = earlier_of(first_waiting(cutter), limit);
		if (has_enough(cutter) || cutter->chosen.count == MOST_SLICE_SPANS)
			break;
		if (comes_before(cutter->cut, limit))
			choose_first_run(cutter);
		else if (cutter->lagging == NO_PRODUCER || !comes_before(cutter->horizon, edge))
			break;
		else if (!advance_horizon(cutter, member))
			return CUTTER_AWAITS_CHUNK;
	}
	return cutter->chosen.count ? CUTTER_READY : CUTTER_HAS_NONE;
}

/* The run's first event that is not before the cut, or its end. */
static struct event *find_cut(const struct event_span *run, struct position cut)
{
	struct event *low = run->begin, *high = run->end;

	if (comes_before((struct position){ high[-1].time_ns, run->rank }, cut))
		return high;
	while (low < high) {
		struct event *middle = low + (high - low) / 2;

		if (comes_before((struct position){ middle->time_ns, run->rank }, cut))
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

static void begin_slice(const struct cutter *cutter, struct time_slice *slice)
{
	slice->spans.count = slice->event_count = 0;
	slice->trace_begin_ns = cutter->facts.begin_ns;
	slice->trace_end_ns = slice->clamps_from_ns = cutter->facts.end_ns;
}

/* For a run that is not waiting. What is left of it waits again. */
static void cut_run(struct cutter *cutter, size_t number, struct event *end,
		    struct time_slice *into)
{
	struct event_span *run = &cutter->runs.items[number];

	if (end != run->begin) {
		VEC_PUSH(&into->spans, *run);
		VEC_LAST(&into->spans).end = end;
		if (run->begin->time_ns < into->trace_begin_ns)
			into->clamps_from_ns = 0;
		into->event_count += (size_t)(end - run->begin);
		run->filled->users += end != run->end;
		run->begin = end;
	}
	if (end == run->end)
		VEC_PUSH(&cutter->unused_runs, number);
	else
		let_wait(cutter, number);
}

void cutter_cut(struct cutter *cutter, struct time_slice *into)
{
	begin_slice(cutter, into);
	VEC_FOR_EACH(number, &cutter->chosen)
		cut_run(cutter, *number, find_cut(&cutter->runs.items[*number], cutter->cut), into);
	cutter->chosen.count = cutter->chosen_ends.count = cutter->whole_events = 0;
}

void cutter_cut_first(struct cutter *cutter, struct time_slice *into)
{
	size_t number = cutter->waiting.items[0].run;

	heap_pop(&cutter->waiting);
	begin_slice(cutter, into);
	cut_run(cutter, number, cutter->runs.items[number].begin + 1, into);
}

void cutter_release(struct cutter *cutter, struct time_slice *slice, unsigned member)
{
	VEC_FOR_EACH(span, &slice->spans)
		if (!--span->filled->users)
			pump_give_back(cutter->pump, member, span->filled);
	slice->spans.count = 0;
}
