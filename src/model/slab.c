#include "model/slab.h"

#include "base/text.h"

/* What kmalloc(0) returns. */
#define ZERO_SIZE_ADDRESS 16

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
		tell(slab, event, actor, MEMORY_RETIRED, &object->allocation, object->size_bytes);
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
		tell(slab, event, actor, object ? MEMORY_DOUBLE_FREE : MEMORY_UNMATCHED_FREE, NULL,
		     0);
		return;
	}
	if (event->slab.cache)
		learn_cache(slab, &slab->origins.all.items[object->allocation.origin],
			    model_at(slab->model, event->slab.cache));
	tell(slab, event, actor, MEMORY_FREED, &object->allocation, object->size_bytes);
	object->allocation.origin = 0;
	slab->objects.live--;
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
	model_handle(slab->model, EV_SLAB_ALLOC, on_alloc, slab);
	model_handle(slab->model, EV_SLAB_FREE, on_free, slab);
}

static void deinit(void *state)
{
	struct slab *slab = state;

	objects_deinit(&slab->objects);
	origins_deinit(&slab->origins);
}

const struct model_part slab_part = {
	.kinds = EVENT_BIT(EV_SLAB_ALLOC) | EVENT_BIT(EV_SLAB_FREE),
	.uses = PARTS(&interrupts_part, &symbols_part),
	.state_size = sizeof(struct slab),
	.init = init,
	.deinit = deinit,
};
