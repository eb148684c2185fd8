#include "analysis/period/lookahead.h"

#define CACHE_LINE_BYTES 64

static void add_to_hash(struct hint *hint, const struct event_view *view, struct property property)
{
	struct datum datum = event_view_get(view, property);

	hint->hash = datum_hash(&datum, hint->hash);
}

struct hint hint_for_search(const struct search *search, const struct event_view *view)
{
	struct hint hint = { search->pool, search->alternatives->index };

	for (uint32_t i = 0; i < hint.index->key.count; i++)
		add_to_hash(&hint, view, search->alternatives->key[i]);
	return hint;
}

struct hint hint_for_begin(const struct period *period, const struct pool *pool,
			   const struct event_view *view)
{
	struct hint hint = { pool, pool->indexes.count ? pool->indexes.items[0] : NULL };

	for (uint32_t i = 0; hint.index && i < hint.index->key.count; i++)
		add_to_hash(&hint, view, period->kept.items[hint.index->key.parts[i].kept_at]);
	return hint;
}

static struct hint *hint_of_age(struct lookahead *lookahead, unsigned age)
{
	return &lookahead->hints[(lookahead->count - age) % ARRAY_SIZE(lookahead->hints)];
}

void lookahead_step(struct lookahead *lookahead, struct hint hint)
{
	lookahead->count++;
	*hint_of_age(lookahead, 0) = hint;
	if (hint.index && hint.index->newest.slots) {
		const struct map *map = &hint.index->newest;
		const struct map_slot *home = &map->slots[map_hash(hint.hash, 0) & map->mask];

		__builtin_prefetch(home);
		__builtin_prefetch((const char *)home + CACHE_LINE_BYTES);
	}

	struct hint *probed = hint_of_age(lookahead, LOOKAHEAD_EVENTS / 3);
	probed->slot = probed->index ? pool_index_first(probed->index, probed->hash) : NO_SLOT;
	if (probed->slot != NO_SLOT) {
		__builtin_prefetch(&probed->index->links.items[probed->slot]);
		__builtin_prefetch(&probed->pool->slots.items[probed->slot]);
	}

	const struct hint *found = hint_of_age(lookahead, 2 * LOOKAHEAD_EVENTS / 3);
	if (!found->index || found->slot == NO_SLOT)
		return;

	/* From the word before it, which free() reads, to its first kept values. */
	uintptr_t instance = (uintptr_t)found->pool->slots.items[found->slot];
	for (size_t at = 0; at < sizeof(struct instance) + 2 * CACHE_LINE_BYTES;
	     at += CACHE_LINE_BYTES)
		__builtin_prefetch((const void *)(instance + at - sizeof(size_t)));
}
