#include "model/memory/objects.h"

#define FIRST_CAPACITY ((size_t)1 << 10)
#define CAPACITY_BEFORE_FORGETTING ((size_t)1 << 18)
#define LARGEST_CAPACITY ((size_t)1 << 30)
#define PREFETCH_OBJECTS 16

static size_t index_bytes(const struct objects *objects)
{
	return objects->capacity * 2 * sizeof(*objects->index);
}

static void add_to_index(struct objects *objects, size_t place)
{
	uint32_t hash = objects_hash(objects->items[place].address), at = hash;

	while (objects->index[at & objects->mask])
		at++;
	objects->index[at & objects->mask] = (hash & ~objects->mask) | (uint32_t)(place + 1);
}

static void set_capacity(struct objects *objects, size_t capacity)
{
	if (capacity > LARGEST_CAPACITY)
		memory_exhausted();
	objects->items =
		memory_remap(objects->items, objects->capacity, capacity, sizeof(*objects->items));
	memory_unmap(objects->index, index_bytes(objects));
	objects->capacity = capacity;
	objects->index = memory_map(index_bytes(objects));
	objects->mask = (uint32_t)(capacity * 2 - 1);
	for (size_t place = 0; place < objects->count; place++) {
		if (place + PREFETCH_OBJECTS < objects->count)
			__builtin_prefetch(
				&objects->index[objects_hash(
							objects->items[place + PREFETCH_OBJECTS]
								.address) &
						objects->mask]);
		add_to_index(objects, place);
	}
}

void objects_init(struct objects *objects)
{
	*objects = (struct objects){ 0 };
	set_capacity(objects, FIRST_CAPACITY);
}

void objects_deinit(struct objects *objects)
{
	memory_unmap(objects->items, objects->capacity * sizeof(*objects->items));
	memory_unmap(objects->index, index_bytes(objects));
}

static void forget_freed(struct objects *objects)
{
	size_t kept = 0;

	for (size_t place = 0; place < objects->count; place++)
		if (objects->items[place].allocation.origin)
			objects->items[kept++] = objects->items[place];
	objects->count = kept;
}

static COLD void make_room(struct objects *objects)
{
	size_t capacity = objects->capacity;

	if (capacity < CAPACITY_BEFORE_FORGETTING)
		capacity *= 4;
	else if (objects->live >= objects->count / 2)
		capacity *= 2;
	else
		forget_freed(objects);
	set_capacity(objects, capacity);
}

struct object *objects_add(struct objects *objects, uint64_t address)
{
	if (UNLIKELY(objects->count == objects->capacity))
		make_room(objects);
	objects->items[objects->count] = (struct object){ .address = address };
	add_to_index(objects, objects->count);
	return &objects->items[objects->count++];
}
