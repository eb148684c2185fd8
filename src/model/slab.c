#include "model/slab.h"

#include "base/text.h"

#define FIRST_SLOTS ((size_t)1 << 11)
#define SLOTS_BEFORE_FORGETTING ((size_t)1 << 19)
#define PREFETCH_EVENTS 12
/* What kmalloc(0) returns. */
#define ZERO_SIZE_ADDRESS 16

ALWAYS_INLINE size_t home_of(const struct slab *slab, uint64_t address)
{
	uint64_t mixed = address * UINT64_C(0x9e3779b97f4a7c15);

	return (size_t)(((mixed ^ mixed >> 32) * UINT64_C(0xd6e8feb86659fd93)) >> slab->hash_shift);
}

/* The slot that holds the address, or the empty one where it would go. */
ALWAYS_INLINE struct slab_slot *probe(const struct slab *slab, uint64_t address)
{
	for (size_t at = home_of(slab, address);; at = (at + 1) & slab->mask)
		if (slab->slots[at].address == address || !slab->slots[at].address)
			return &slab->slots[at];
}

/* If that event is of another kind, a line is fetched in vain, which costs less than asking. */
ALWAYS_INLINE void prefetch(const struct slab *slab, const struct event *event)
{
	/* Two, as about half of the events are not slab events, and so fetch nothing. */
	if (slab->model->decoded_end - event > PREFETCH_EVENTS + 1) {
		__builtin_prefetch(&slab->slots[home_of(slab, event[PREFETCH_EVENTS].slab.address)],
				   1);
		__builtin_prefetch(
			&slab->slots[home_of(slab, event[PREFETCH_EVENTS + 1].slab.address)], 1);
	}
}

static void make_slots(struct slab *slab, size_t count)
{
	slab->slots = memory_map(count * sizeof(*slab->slots));
	slab->mask = count - 1;
	slab->hash_shift = 64 - (unsigned)__builtin_ctzll(count);
	slab->used = 0;
}

static COLD void make_room(struct slab *slab)
{
	struct slab_slot *old = slab->slots;
	size_t count = slab->mask + 1;
	bool forgets = count >= SLOTS_BEFORE_FORGETTING && slab->live < slab->used / 2;

	make_slots(slab, count * (forgets ? 1 : count < SLOTS_BEFORE_FORGETTING ? 4 : 2));
	for (const struct slab_slot *slot = old; slot < old + count; slot++) {
		if (forgets ? slot->allocation.origin : slot->address) {
			*probe(slab, slot->address) = *slot;
			slab->used++;
		}
	}
	memory_unmap(old, count * sizeof(*old));
}

ALWAYS_INLINE origin_id origin_of(struct slab *slab, const struct event *event)
{
	const struct slab_fields *fields = &event->slab;
	struct key request = { fields->call_site,
			       (uint64_t)fields->requested_bytes << 32 | fields->allocated_bytes };
	intern_id stack = origins_keep_stack(&slab->origins, slab->model, event), cache = 0;

	if (fields->cache)
		cache = intern_text(&slab->model->texts, model_at(slab->model, fields->cache));

	uint64_t variant = (uint64_t)cache << 32 | stack;
	origin_id id = origins_find(&slab->origins, request, variant);
	if (LIKELY(id))
		return id;
	return origins_add(&slab->origins, request, variant,
			   (struct origin){ .call_site = fields->call_site,
					    .stack = stack,
					    .requested_bytes = fields->requested_bytes,
					    .allocated_bytes = fields->allocated_bytes,
					    .cache = interned_text(&slab->model->texts, cache),
					    .names_cache = cache });
}

ALWAYS_INLINE void tell(const struct slab *slab, const struct event *event, task_id actor,
			enum memory_change change, const struct allocation *allocation,
			uint64_t size_bytes)
{
	model_notify(slab->model, NOTICE_SLAB,
		     &(struct memory_notice){ event, allocation, size_bytes, actor, change });
}

static void on_alloc(void *state, const void *notice)
{
	struct slab *slab = state;
	const struct event *event = notice;
	uint64_t address = event->slab.address;
	task_id actor = interrupts_actor(slab->interrupts, event);

	prefetch(slab, event);

	origin_id origin = origin_of(slab, event);
	if (UNLIKELY(address <= ZERO_SIZE_ADDRESS)) {
		tell(slab, event, actor, address ? MEMORY_EMPTY : MEMORY_FAILED,
		     &(struct allocation){ event->time_ns, origin, actor, event->cpu }, 0);
		return;
	}
	if (UNLIKELY(slab->used > slab->mask / 2))
		make_room(slab);

	struct slab_slot *slot = probe(slab, address);
	if (UNLIKELY(slot->allocation.origin))
		tell(slab, event, actor, MEMORY_RETIRED, &slot->allocation, slot->size_bytes);
	else
		slab->live++;
	slab->used += !slot->address;
	*slot = (struct slab_slot){ address,
				    { event->time_ns, origin, actor, event->cpu },
				    event->slab.allocated_bytes };
	tell(slab, event, actor, MEMORY_ALLOCATED, &slot->allocation, slot->size_bytes);
}

/* Until recent kernels, only a free names its cache. It then stands for all of that origin. */
static void learn_cache(struct slab *slab, struct origin *origin, const char *name)
{
	if (origin->names_cache || origin->has_several_caches ||
	    (origin->cache && text_equal(origin->cache, name)))
		return;
	origin->has_several_caches = origin->cache;
	origin->cache = origin->cache ? NULL : model_keep_text(slab->model, name);
}

static void on_free(void *state, const void *notice)
{
	struct slab *slab = state;
	const struct event *event = notice;
	task_id actor = interrupts_actor(slab->interrupts, event);

	prefetch(slab, event);
	if (event->slab.address <= ZERO_SIZE_ADDRESS) {
		tell(slab, event, actor, MEMORY_NULL_FREE, NULL, 0);
		return;
	}

	struct slab_slot *slot = probe(slab, event->slab.address);
	if (UNLIKELY(!slot->allocation.origin)) {
		tell(slab, event, actor, slot->address ? MEMORY_DOUBLE_FREE : MEMORY_UNMATCHED_FREE,
		     NULL, 0);
		return;
	}
	if (event->slab.cache)
		learn_cache(slab, &slab->origins.all.items[slot->allocation.origin],
			    model_at(slab->model, event->slab.cache));
	tell(slab, event, actor, MEMORY_FREED, &slot->allocation, slot->size_bytes);
	slot->allocation.origin = 0;
	slab->live--;
}

void slab_visit_live(const struct slab *slab, allocation_visitor *visit, void *context)
{
	size_t left = slab->live;

	for (const struct slab_slot *slot = slab->slots; left; slot++) {
		if (slot->allocation.origin) {
			visit(context, slot->address, &slot->allocation, slot->size_bytes);
			left--;
		}
	}
}

static void init(void *state)
{
	struct slab *slab = state;

	slab->interrupts = model_use(slab->model, &interrupts_part);
	make_slots(slab, FIRST_SLOTS);
	model_handle(slab->model, EV_SLAB_ALLOC, on_alloc, slab);
	model_handle(slab->model, EV_SLAB_FREE, on_free, slab);
}

static void deinit(void *state)
{
	struct slab *slab = state;

	memory_unmap(slab->slots, (slab->mask + 1) * sizeof(*slab->slots));
	origins_deinit(&slab->origins);
}

const struct model_part slab_part = {
	.kinds = EVENT_BIT(EV_SLAB_ALLOC) | EVENT_BIT(EV_SLAB_FREE),
	.uses = PARTS(&interrupts_part, &symbols_part),
	.state_size = sizeof(struct slab),
	.init = init,
	.deinit = deinit,
};
