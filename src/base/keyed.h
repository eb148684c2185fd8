/*
 * A growable array whose items are found by a pair of integers: the accumulator behind most
 * result tables. Items are zeroed when first asked for, keep that order, and move as it grows.
 * The VEC macros that only read work on it too.
 */
#pragma once

#include "base/map.h"
#include "base/vec.h"

/* `type` has a member `struct key key`. */
#define KEYED(type)                      \
	struct {                         \
		__typeof__(type) *items; \
		size_t count;            \
		size_t capacity;         \
		struct map index;        \
	}

struct key {
	uint64_t major, minor;
};

#define KEYED_AT(keyed, major_part, minor_part)                                     \
	({                                                                          \
		struct key key_ = { (major_part), (minor_part) };                   \
		uint32_t found_ = map_get(&(keyed)->index, key_.major, key_.minor); \
		if (UNLIKELY(found_ == MAP_MISSING)) {                              \
			found_ = (uint32_t)(keyed)->count;                          \
			VEC_ADD(keyed)->key = key_;                                 \
			map_set(&(keyed)->index, key_.major, key_.minor, found_);   \
		}                                                                   \
		&(keyed)->items[found_];                                            \
	})

#define KEYED_FREE(keyed)                    \
	do {                                 \
		map_deinit(&(keyed)->index); \
		VEC_FREE(keyed);             \
	} while (0)
