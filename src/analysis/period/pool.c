#include "analysis/period/pool.h"

void pool_deinit(struct pool *pool)
{
	VEC_FOR_EACH(instance, &pool->slots)
		if (*instance)
			instance_free(*instance);
	VEC_FOR_EACH(index, &pool->indexes) {
		map_deinit(&(*index)->newest);
		VEC_FREE(&(*index)->links);
		free(*index);
	}
	VEC_FREE(&pool->slots);
	VEC_FREE(&pool->free_slots);
	VEC_FREE(&pool->indexes);
}

static void index_add(struct pool_index *index, const struct instance *instance)
{
	uint64_t hash = 0;

	for (uint32_t i = 0; i < index->key.count; i++) {
		struct key_part part = index->key.parts[i];
		const struct instance *keeper = part.is_of_parent ? instance->parent : instance;
		const struct datum *kept = &keeper->kept[part.kept_at];

		/* What is missing equals nothing, so it must not lengthen the chain of any value.
		 */
		hash = kept->kind ? datum_hash(kept, hash) : ~hash;
	}

	uint32_t next = pool_index_first(index, hash);
	*VEC_REACH(&index->links, instance->slot) = (struct index_link){ hash, NO_SLOT, next };
	if (next != NO_SLOT)
		index->links.items[next].previous = instance->slot;
	map_set(&index->newest, hash, 0, instance->slot);
}

static void index_remove(struct pool_index *index, uint32_t slot)
{
	struct index_link link = index->links.items[slot];

	if (link.next != NO_SLOT)
		index->links.items[link.next].previous = link.previous;
	if (link.previous != NO_SLOT)
		index->links.items[link.previous].next = link.next;
	else if (link.next != NO_SLOT)
		map_set(&index->newest, link.hash, 0, link.next);
	else
		map_remove(&index->newest, link.hash, 0);
}

void pool_add(struct pool *pool, struct instance *instance)
{
	instance->slot = pool->free_slots.count ? pool->free_slots.items[--pool->free_slots.count]
						: (uint32_t)pool->slots.count;
	*VEC_REACH(&pool->slots, instance->slot) = instance;
	VEC_FOR_EACH(index, &pool->indexes)
		index_add(*index, instance);
}

void pool_remove(struct pool *pool, const struct instance *instance)
{
	VEC_FOR_EACH(index, &pool->indexes)
		index_remove(*index, instance->slot);
	pool->slots.items[instance->slot] = NULL;
	VEC_PUSH(&pool->free_slots, instance->slot);
}

const struct pool_index *pool_index(struct pool *pool, const struct index_key *key)
{
	VEC_FOR_EACH(index, &pool->indexes)
		if (memcmp(&(*index)->key, key, sizeof(*key)) == 0)
			return *index;

	struct pool_index *index = NEW(struct pool_index);
	index->key = *key;
	VEC_FOR_EACH(instance, &pool->slots)
		if (*instance)
			index_add(index, *instance);
	VEC_PUSH(&pool->indexes, index);
	return index;
}
