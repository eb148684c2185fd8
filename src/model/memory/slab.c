#include "model/memory/slab.h"

#include "base/text.h"

/* What kmalloc(0) returns. */
#define ZERO_SIZE_ADDRESS 16
/* As the birth of a freed object: kfree_rcu() has it, and may yet free it in the open. */
#define AWAITS_FREE UINT64_MAX

static const struct anomaly long_bulk = { "long_slab_bulk",
					  "bulk operations with more objects than were recorded" };

static COLD uint32_t source_of(struct slab *slab, const struct slab_fields *fields)
{
	const struct slab_source *source =
		KEYED_AT(&slab->sources, fields->call_site, fields->allocated_bytes);

	return (uint32_t)(source - slab->sources.items);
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
					    .source = source_of(slab, fields),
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

static COLD void retire(struct slab *slab, const struct event *event, task_id actor,
			const struct object *object)
{
	uint32_t source = slab->origins.all.items[object->allocation.origin].source;
	uint64_t born_ns = object->allocation.born_ns;

	slab->sources.items[source].retirements += !model_gap_since(slab->model, born_ns) &&
						   born_ns >= slab->model->info->coverage.from_ns;
	tell(slab, event, actor, MEMORY_RETIRED, &object->allocation, object->size_bytes);
}

static void on_alloc(void *state, const void *notice)
{
	struct slab *slab = state;
	const struct event *event = notice;
	uint64_t address = event->slab.address;
	task_id actor = interrupts_actor(slab->interrupts, event);

	objects_expect(&slab->objects, event->slab.coming_address);

	origin_id origin = origin_of(slab, event);
	if (UNLIKELY(address <= ZERO_SIZE_ADDRESS)) {
		tell(slab, event, actor, address ? MEMORY_EMPTY : MEMORY_FAILED,
		     &(struct allocation){ event->time_ns, origin, actor, event->cpu }, 0);
		return;
	}

	struct object *object =
		objects_find(&slab->objects, address) ?: objects_add(&slab->objects, address);
	if (UNLIKELY(object->allocation.origin))
		retire(slab, event, actor, object);
	else
		slab->objects.live++;
	object->allocation = (struct allocation){ event->time_ns, origin, actor, event->cpu };
	object->size_bytes = event->slab.allocated_bytes;
	tell(slab, event, actor, MEMORY_ALLOCATED, &object->allocation, object->size_bytes);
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

	objects_expect(&slab->objects, event->slab.coming_address);
	if (event->slab.address <= ZERO_SIZE_ADDRESS) {
		tell(slab, event, actor, MEMORY_NULL_FREE, NULL, 0);
		return;
	}

	struct object *object = objects_find(&slab->objects, event->slab.address);
	if (UNLIKELY(!object || !object->allocation.origin)) {
		if (object && object->allocation.born_ns == AWAITS_FREE)
			object->allocation.born_ns = 0;
		else
			tell(slab, event, actor,
			     object ? MEMORY_DOUBLE_FREE : MEMORY_UNMATCHED_FREE, NULL, 0);
		return;
	}
	if (event->slab.cache)
		learn_cache(slab, &slab->origins.all.items[object->allocation.origin],
			    model_at(slab->model, event->slab.cache));
	tell(slab, event, actor, MEMORY_FREED, &object->allocation, object->size_bytes);
	object->allocation.origin = 0;
	slab->objects.live--;
}

static void on_rcu_free(void *state, const void *notice)
{
	struct slab *slab = state;
	const struct event *event = notice;
	struct object *object = objects_find(&slab->objects, event->slab.address);

	if (!object || !object->allocation.origin)
		return;
	on_free(slab, event);
	object->allocation.born_ns = AWAITS_FREE;
}

/* `one` stands for each of its objects in turn. */
static void unpack_bulk(struct slab *slab, struct event one, listener *handle)
{
	const struct integer_array *objects = model_at(slab->model, one.slab.objects);
	uint64_t count = MIN(one.slab.count, objects ? objects->count : 0);

	if (count < one.slab.count)
		model_count(slab->model, &long_bulk);
	one.slab.coming_address = 0;
	for (uint64_t i = 0; i < count; i++) {
		one.slab.address = objects->items[i];
		handle(slab, &one);
	}
}

static void on_bulk_alloc(void *state, const void *notice)
{
	struct slab *slab = state;
	struct event one = *(const struct event *)notice;
	task_id actor = interrupts_actor(slab->interrupts, &one);
	uint64_t *call_site = SPARSE_AT(&slab->bulk_call_sites, actor);

	one.slab.call_site = *call_site = one.slab.call_site ?: *call_site;
	unpack_bulk(slab, one, on_alloc);
}

static void on_bulk_free(void *state, const void *notice)
{
	unpack_bulk(state, *(const struct event *)notice, on_free);
}

void slab_visit_live(const struct slab *slab, allocation_visitor *visit, void *context)
{
	size_t left = slab->objects.live;

	for (const struct object *object = slab->objects.items; left; object++) {
		if (object->allocation.origin) {
			visit(context, object->address, &object->allocation, object->size_bytes);
			left--;
		}
	}
}

static void init(void *state)
{
	struct slab *slab = state;

	slab->interrupts = model_use(slab->model, &interrupts_part);
	objects_init(&slab->objects);
}

static void deinit(void *state)
{
	struct slab *slab = state;

	objects_deinit(&slab->objects);
	origins_deinit(&slab->origins);
	KEYED_FREE(&slab->sources);
	SPARSE_FREE(&slab->bulk_call_sites);
}

const struct model_part slab_part = {
	.uses = PARTS(&interrupts_part, &symbols_part),
	.state_size = sizeof(struct slab),
	.init = init,
	.on[EV_SLAB_ALLOC] = on_alloc,
	.on[EV_SLAB_FREE] = on_free,
	.on[EV_SLAB_BULK_ALLOC] = on_bulk_alloc,
	.on[EV_SLAB_BULK_FREE] = on_bulk_free,
	.on[EV_SLAB_RCU_FREE] = on_rcu_free,
	.deinit = deinit,
};
