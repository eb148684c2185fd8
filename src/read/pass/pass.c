#include "read/pass/pass.h"

#include "base/tournament.h"
#include "read/pass/pump.h"

#define PRODUCER_SHIFT 44
/* Looking for the end of a long run would wait for memory, with no other work to overlap it. */
#define LONGEST_RUN 24
#define PREFETCH_EVENTS 64

/* A place in the merged order. */
struct position {
	uint64_t time_ns;
	uint64_t rank; /* the producer, then the run's number within it */
};

struct open_run {
	struct position next;
	struct event *at, *end;
	struct filled_chunk *filled;
};

struct feed {
	uint64_t horizon_ns;
	uint64_t runs_taken;
};

struct pass {
	const struct scratch *scratch;
	struct producer_set set;
	struct pump *pump;
	VEC(struct feed) feeds;
	struct tournament unfinished; /* the feeds, by horizon */
	struct feed *lagging;	 /* the feed with the oldest horizon; NULL when all are finished */
	struct position horizon; /* nothing still unread comes before it */
	VEC(struct open_run) heap;
	struct filled_chunk *lent; /* holds the last run handed out, and nothing more */
	uint64_t now_ns;
	struct pass_facts facts;
};

ALWAYS_INLINE bool comes_before(struct position a, struct position b)
{
	return a.time_ns < b.time_ns || (a.time_ns == b.time_ns && a.rank < b.rank);
}

static void heap_push(struct pass *pass, struct open_run run)
{
	size_t at = pass->heap.count;

	VEC_ADD(&pass->heap);
	for (; at && comes_before(run.next, pass->heap.items[(at - 1) / 2].next); at = (at - 1) / 2)
		pass->heap.items[at] = pass->heap.items[(at - 1) / 2];
	pass->heap.items[at] = run;
}

ALWAYS_INLINE void heap_replace_top(struct pass *pass, struct open_run run)
{
	struct open_run *heap = pass->heap.items;
	size_t count = pass->heap.count, at = 0;

	for (size_t child = 1; child < count; at = child, child = child * 2 + 1) {
		child += child + 1 < count && comes_before(heap[child + 1].next, heap[child].next);
		if (!comes_before(heap[child].next, run.next))
			break;
		heap[at] = heap[child];
	}
	heap[at] = run;
}

static void find_horizon(struct pass *pass)
{
	struct standing oldest = tournament_winner(&pass->unfinished);

	pass->lagging = NULL;
	pass->horizon = (struct position){ UINT64_MAX, UINT64_MAX };
	if (oldest.entrant == NO_ENTRANT)
		return;
	pass->lagging = &pass->feeds.items[oldest.entrant];
	pass->horizon = (struct position){ oldest.key, (uint64_t)oldest.entrant << PRODUCER_SHIFT |
							       pass->lagging->runs_taken };
}

static void add_facts(struct pass_facts *facts, const struct filled_chunk *filled)
{
	const struct chunk *chunk = &filled->chunk;

	facts->events_read += chunk->events_read;
	facts->bytes_read += chunk->bytes_read;
	facts->end_ns = MAX(facts->end_ns, chunk->last_ns);
	facts->cpu_count = MAX(facts->cpu_count, filled->cpu_count);
	kinds_add(&facts->seen, filled->seen);
	warning_list_append(&facts->warnings, &chunk->warnings);
}

static COLD void clamp_late_events(struct pass *pass, struct event *at, const struct event *end,
				   uint64_t least_ns)
{
	for (; at < end && at->time_ns < least_ns; at++) {
		pass->facts.late_events += !(at->flags & EVENT_SIDEBAND);
		at->time_ns = least_ns;
	}
}

/* Takes the next chunk of the lagging producer. */
static struct error *advance_horizon(struct pass *pass, uint64_t *first_ns)
{
	struct feed *feed = pass->lagging;
	size_t producer = (size_t)(feed - pass->feeds.items);
	struct filled_chunk *filled = pump_take(pass->pump, producer);
	struct event *begin = filled->chunk.events;
	/* The time reached depends on the kinds of events that are read, and such a promise does
	 * not. */
	uint64_t promised_ns =
		pass->set.producers.items[producer]->has_deep_rounds ? feed->horizon_ns : 0;

	if (filled->error)
		return scratch_translate_error(pass->scratch, TAKE(filled->error));
	scratch_translate_warnings(pass->scratch, &filled->chunk.warnings);
	add_facts(&pass->facts, filled);
	*first_ns = MIN(*first_ns, filled->chunk.first_ns);
	feed->horizon_ns = MAX(feed->horizon_ns, filled->chunk.horizon_ns);
	tournament_set(&pass->unfinished, producer, !filled->chunk.is_last, feed->horizon_ns);

	filled->open_runs = filled->run_ends.count;
	VEC_FOR_EACH(run_end, &filled->run_ends) {
		struct event *end = filled->chunk.events + *run_end;
		uint64_t rank = (uint64_t)producer << PRODUCER_SHIFT | feed->runs_taken++;

		if (UNLIKELY(begin->time_ns < promised_ns))
			clamp_late_events(pass, begin, end, promised_ns);
		heap_push(pass, (struct open_run){ { begin->time_ns, rank }, begin, end, filled });
		begin = end;
	}
	if (!filled->open_runs)
		pump_give_back(pass->pump, filled);
	find_horizon(pass);
	return NULL;
}

struct error *pass_start(struct reader *reader, const struct read_request *request, unsigned jobs,
			 struct pass **ret)
{
	CLEANUP(pass_freep) struct pass *pass = NEW(struct pass);
	uint64_t first_ns = UINT64_MAX;

	pass->scratch = reader->scratch;
	TRY(scratch_translate_error(pass->scratch, reader->start(reader, request, &pass->set)));
	pass->pump = pump_new(&pass->set, jobs);
	tournament_init(&pass->unfinished, pass->set.producers.count);
	for (size_t producer = 0; producer < pass->set.producers.count; producer++) {
		VEC_ADD(&pass->feeds);
		tournament_set(&pass->unfinished, producer, true, 0);
	}
	find_horizon(pass);
	while (pass->lagging && (!pass->facts.events_read || pass->horizon.time_ns < first_ns))
		TRY(advance_horizon(pass, &first_ns));
	pass->facts.begin_ns = pass->facts.events_read ? first_ns : 0;
	pass->now_ns = pass->facts.begin_ns;
	*ret = TAKE(pass);
	return NULL;
}

void pass_free(struct pass *pass)
{
	if (!pass)
		return;
	pump_free(pass->pump);
	producer_set_deinit(&pass->set);
	VEC_FREE(&pass->feeds);
	tournament_deinit(&pass->unfinished);
	VEC_FREE(&pass->heap);
	warning_list_deinit(&pass->facts.warnings);
	free(pass);
}

const struct pass_facts *pass_facts(const struct pass *pass)
{
	return &pass->facts;
}

/* A tracer's notes can be stamped after the last event, where the trace has ended. */
static COLD void clamp_trailing_notes(const struct pass *pass, struct event *at,
				      const struct event *end)
{
	for (; at < end; at++)
		at->time_ns = MIN(at->time_ns, pass->facts.end_ns);
}

/* The latest time that the top run may reach before another run, or an unread one, is due. */
ALWAYS_INLINE uint64_t top_run_limit_ns(const struct pass *pass)
{
	const struct open_run *heap = pass->heap.items;
	struct position rival = pass->horizon;

	for (size_t child = 1; child <= 2 && child < pass->heap.count; child++)
		if (comes_before(heap[child].next, rival))
			rival = heap[child].next;
	return rival.time_ns - (rival.rank < heap[0].next.rank);
}

/* The processor does not foresee short runs from several chunks. Past a chunk's end it is harmless.
 */
ALWAYS_INLINE void prefetch_after(const struct event *event)
{
	__builtin_prefetch((const void *)((uintptr_t)event + PREFETCH_EVENTS * sizeof(*event)), 0,
			   0);
}

struct error *pass_next(struct pass *pass, struct event_run *ret)
{
	if (UNLIKELY(pass->lent))
		pump_give_back(pass->pump, TAKE(pass->lent));
	while (UNLIKELY(!pass->heap.count ||
			!comes_before(pass->heap.items[0].next, pass->horizon))) {
		uint64_t unused_ns = 0;

		if (!pass->lagging) {
			*ret = (struct event_run){ 0 };
			return NULL;
		}
		TRY(advance_horizon(pass, &unused_ns));
	}

	struct open_run top = pass->heap.items[0];
	uint64_t limit_ns = top_run_limit_ns(pass);
	struct event *end = top.at + 1;

	const struct event *furthest = top.at + MIN(top.end - top.at, LONGEST_RUN);
	prefetch_after(top.at);
	for (; end < furthest && end->time_ns <= limit_ns; end++)
		prefetch_after(end);
	if (UNLIKELY(top.at->time_ns < pass->now_ns))
		clamp_late_events(pass, top.at, end, pass->now_ns);
	if (UNLIKELY(end[-1].time_ns > pass->facts.end_ns))
		clamp_trailing_notes(pass, top.at, end);
	pass->now_ns = end[-1].time_ns;
	*ret = (struct event_run){ top.at, end, top.end, top.filled->chunk.arena.data };

	if (LIKELY(end < top.end)) {
		top.at = end;
		top.next.time_ns = end->time_ns;
	} else {
		if (!--top.filled->open_runs)
			pass->lent = top.filled;
		top = pass->heap.items[--pass->heap.count];
	}
	heap_replace_top(pass, top);
	return NULL;
}
