#include "base/intern.h"

#include <xxhash.h>

void intern_pool_deinit(struct intern_pool *pool)
{
	VEC_FREE(&pool->entries);
	map_deinit(&pool->by_hash);
	arena_deinit(&pool->storage);
}

intern_id intern_bytes(struct intern_pool *pool, const void *bytes, size_t size_bytes)
{
	uint64_t hash = XXH3_64bits(bytes, size_bytes);
	uint64_t collisions = 0;
	intern_id id;

	for (; (id = map_get(&pool->by_hash, hash, collisions)) != MAP_MISSING; collisions++) {
		struct interned entry = pool->entries.items[id - 1];

		if (entry.size_bytes == size_bytes && memcmp(entry.bytes, bytes, size_bytes) == 0)
			return id;
	}
	VEC_PUSH(&pool->entries,
		 (struct interned){ arena_copy(&pool->storage, bytes, size_bytes), size_bytes });
	id = (intern_id)pool->entries.count;
	map_set(&pool->by_hash, hash, collisions, id);
	return id;
}

intern_id intern_text(struct intern_pool *pool, const char *text)
{
	return text ? intern_bytes(pool, text, strlen(text)) : 0;
}
