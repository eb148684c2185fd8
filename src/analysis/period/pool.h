/*
 * The open instances of one period. An index finds those whose kept values have a given hash, so
 * that an event is tested only against the instances that it could concern. A zeroed pool is empty.
 */
#pragma once

#include "analysis/period/instance.h"
#include "base/map.h"

#define MOST_KEY_PARTS 8
#define NO_SLOT MAP_MISSING

struct key_part {
	uint32_t is_of_parent;
	uint32_t kept_at;
};

/* Zeroed beyond its parts. With none, all instances have the hash 0. */
struct index_key {
	uint32_t count;
	struct key_part parts[MOST_KEY_PARTS];
};

struct index_link {
	uint64_t hash;
	uint32_t previous, next;
};

struct pool_index {
	struct index_key key;
	struct map newest;	      /* by hash */
	VEC(struct index_link) links; /* by slot */
};

struct pool {
	instance_vec slots; /* NULL where one is free */
	VEC(uint32_t) free_slots;
	VEC(struct pool_index *) indexes;
};

/* Frees the instances too. */
void pool_deinit(struct pool *pool);
void pool_add(struct pool *pool, struct instance *instance);
void pool_remove(struct pool *pool, const struct instance *instance);

/* Made when first asked for, and kept up to date from then on. */
const struct pool_index *pool_index(struct pool *pool, const struct index_key *key);

static inline uint32_t pool_index_first(const struct pool_index *index, uint64_t hash)
{
	return map_get(&index->newest, hash, 0);
}

static inline uint32_t pool_index_next(const struct pool_index *index, uint32_t slot)
{
	return index->links.items[slot].next;
}
