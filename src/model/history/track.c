#include "model/history/track.h"

#define BLOCK_SPANS 128
#define CHANGEABLE_SPANS 16
#define CACHED_BLOCKS 2048
#define USUAL_BUDGET_BYTES (32 * MIB)

#define TRACK_HINTS 256

struct track_hint {
	uint32_t block, span;
};

struct cached_block {
	uint64_t tag; /* its offset plus one */
	struct span spans[BLOCK_SPANS];
};

static void store_oldest(struct track_store *store, struct track *track, size_t count)
{
	struct span *spans = track->newest.items;
	uint64_t offset = spill_add(&store->spill, spans, count * sizeof(*spans));

	VEC_PUSH(&track->blocks,
		 (struct track_block){ spans[count - 1].end_ns, offset & (UINT64_MAX >> 8),
				       (uint8_t)count });
	track->newest.count -= count;
	memmove(spans, spans + count, track->newest.count * sizeof(*spans));
}

void track_add(struct track_store *store, struct track *track, struct span span)
{
	if (span.end_ns <= span.begin_ns || span.end_ns < store->keeps_from_ns)
		return;
	if (track->newest.count == BLOCK_SPANS)
		store_oldest(store, track, BLOCK_SPANS - CHANGEABLE_SPANS);
	VEC_PUSH(&track->newest, span);
}

void track_close(struct track_store *store, struct track *track)
{
	if (track->newest.count)
		store_oldest(store, track, track->newest.count);
	VEC_FREE(&track->newest);
}

void track_deinit(struct track *track)
{
	VEC_FREE(&track->blocks);
	VEC_FREE(&track->newest);
}

static const struct span *load_spilled(struct track_store *store, const struct track_block *block)
{
	if (!store->cache)
		store->cache = memory_new(CACHED_BLOCKS, sizeof(*store->cache));

	uint64_t offset = block->offset;
	struct cached_block *cached = &store->cache[map_hash(offset, 0) % CACHED_BLOCKS];
	if (cached->tag != offset + 1)
		spill_read(&store->spill, offset, cached->spans,
			   block->count * sizeof(struct span));
	cached->tag = offset + 1;
	return cached->spans;
}

ALWAYS_INLINE const struct span *load(struct track_store *store, const struct track_block *block)
{
	return spill_peek(&store->spill, block->offset) ?: load_spilled(store, block);
}

#define FIRST_ENDING_AFTER(items, count, time_ns)                 \
	({                                                        \
		size_t low_ = 0, high_ = (count);                 \
		while (low_ < high_) {                            \
			size_t middle_ = (low_ + high_) / 2;      \
			if ((items)[middle_].end_ns <= (time_ns)) \
				low_ = middle_ + 1;               \
			else                                      \
				high_ = middle_;                  \
		}                                                 \
		low_;                                             \
	})

/* Most searches of a track end where the last one did, or just after. */
#define FIRST_ENDING_AFTER_NEAR(items, count, time_ns, hint)                       \
	({                                                                         \
		size_t near_ = (hint);                                             \
		near_ += near_ < (count) && (items)[near_].end_ns <= (time_ns);    \
		near_<(count) && (items)[near_].end_ns>(time_ns) &&                \
				(!near_ || (items)[near_ - 1].end_ns <= (time_ns)) \
			? near_                                                    \
			: FIRST_ENDING_AFTER(items, count, time_ns);               \
	})

ALWAYS_INLINE size_t find_some(struct track_store *store, const struct track *track,
			       uint64_t time_ns, const struct span **ret)
{
	struct track_hint *hint = &store->hints[map_hash((uintptr_t)track, 0) % TRACK_HINTS];
	const struct span *spans = track->newest.items;
	size_t count = track->newest.count;

	if (track->blocks.count && VEC_LAST(&track->blocks).end_ns > time_ns) {
		hint->block = (uint32_t)FIRST_ENDING_AFTER_NEAR(
			track->blocks.items, track->blocks.count, time_ns, hint->block);
		spans = load(store, &track->blocks.items[hint->block]);
		count = track->blocks.items[hint->block].count;
	} else if (!count) {
		return 0;
	}
	hint->span = (uint32_t)FIRST_ENDING_AFTER_NEAR(spans, count, time_ns, hint->span);
	*ret = &spans[hint->span];
	return count - hint->span;
}

size_t track_find_some(struct track_store *store, const struct track *track, uint64_t time_ns,
		       const struct span **ret)
{
	return find_some(store, track, time_ns, ret);
}

bool track_find(struct track_store *store, const struct track *track, uint64_t time_ns,
		struct span *ret)
{
	const struct span *found;

	if (!find_some(store, track, time_ns, &found))
		return false;
	*ret = *found;
	return true;
}

/* Only a block that track_close() made has another size than the usual. */
size_t track_rank(struct track_store *store, const struct track *track, uint64_t time_ns)
{
	size_t block = FIRST_ENDING_AFTER(track->blocks.items, track->blocks.count, time_ns);
	size_t before = block ? (block - 1) * (BLOCK_SPANS - CHANGEABLE_SPANS) +
					track->blocks.items[block - 1].count
			      : 0;

	if (block == track->blocks.count)
		return before +
		       FIRST_ENDING_AFTER(track->newest.items, track->newest.count, time_ns);

	const struct span *spans = load(store, &track->blocks.items[block]);
	return before + FIRST_ENDING_AFTER(spans, track->blocks.items[block].count, time_ns);
}

bool track_find_before(struct track_store *store, const struct track *track, uint64_t time_ns,
		       struct span *ret)
{
	size_t blocks = FIRST_ENDING_AFTER(track->blocks.items, track->blocks.count, time_ns);
	const struct span *spans = track->newest.items;
	size_t count = track->newest.count;

	if (blocks < track->blocks.count) {
		spans = load(store, &track->blocks.items[blocks]);
		count = track->blocks.items[blocks].count;
	}
	count = FIRST_ENDING_AFTER(spans, count, time_ns);
	if (!count && blocks) {
		spans = load(store, &track->blocks.items[blocks - 1]);
		count = track->blocks.items[blocks - 1].count;
	}
	if (count)
		*ret = spans[count - 1];
	return count;
}

static void init(void *state)
{
	struct track_store *store = state;

	store->spill.budget_bytes = USUAL_BUDGET_BYTES;
	store->hints = memory_new(TRACK_HINTS, sizeof(*store->hints));
}

/* The tracks of a live run are dropped at the same time. */
static void empty(void *state)
{
	struct track_store *store = state;
	size_t budget_bytes = store->spill.budget_bytes;

	spill_deinit(&store->spill);
	store->spill = (struct spill){ budget_bytes };
	free(TAKE(store->cache));
}

static void deinit(void *state)
{
	empty(state);
	free(((struct track_store *)state)->hints);
}

const struct model_part track_store_part = {
	.state_size = sizeof(struct track_store),
	.init = init,
	.forget_past = empty,
	.deinit = deinit,
};
