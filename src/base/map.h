/*
 * A hash map from a pair of integers to a 32-bit value, with linear probing. A zeroed map is
 * empty. It cannot be iterated, so no result can depend on the order of its slots.
 */
#pragma once

#include "base/macros.h"

#define MAP_MISSING UINT32_MAX

struct map_slot {
	uint64_t major, minor;
	uint32_t value;
	bool used;
};

struct map {
	struct map_slot *slots;
	size_t mask;
	size_t count;
};

ALWAYS_INLINE size_t map_hash(uint64_t major, uint64_t minor)
{
	uint64_t mixed =
		(major ^ minor * UINT64_C(0xd6e8feb86659fd93)) * UINT64_C(0x9e3779b97f4a7c15);

	return (size_t)(((mixed ^ mixed >> 32) * UINT64_C(0xd6e8feb86659fd93)) >> 32);
}

/* The slot that holds the key, or the empty one where it would go. */
ALWAYS_INLINE struct map_slot *map_probe(const struct map *map, uint64_t major, uint64_t minor)
{
	for (size_t at = map_hash(major, minor);; at++) {
		struct map_slot *slot = &map->slots[at & map->mask];

		if (!slot->used || (slot->major == major && slot->minor == minor))
			return slot;
	}
}

ALWAYS_INLINE uint32_t map_get(const struct map *map, uint64_t major, uint64_t minor)
{
	if (UNLIKELY(!map->slots))
		return MAP_MISSING;

	const struct map_slot *slot = map_probe(map, major, minor);
	return slot->used ? slot->value : MAP_MISSING;
}

void map_set(struct map *map, uint64_t major, uint64_t minor, uint32_t value);
/* Returns the value that the key had. */
uint32_t map_remove(struct map *map, uint64_t major, uint64_t minor);
void map_deinit(struct map *map);
