/* Allocations and frees that the kmem events leave out: see record/memory_probes.h. */
#include "read/vocabulary.h"

/* No object lies this low, and no rcu_head this far into its object. */
#define LARGEST_HEAD_OFFSET 4096

/* Until Linux 6.3 the second argument is the offset of the head, unless there is no head. */
static void finish_rcu_free(const struct binding *binding, struct draft *draft, struct chunk *chunk)
{
	struct slab_fields *slab = &draft->event.slab;

	if (slab->address < LARGEST_HEAD_OFFSET)
		slab->address = slab->call_site - slab->address;
	slab->call_site = 0;
}

#define OBJECTS                                     \
	NEEDED("count", event.slab.count, SLOT_32), \
		NEEDED("objects", event.slab.objects, SLOT_ARRAY)
#define VMALLOC(step_)                                      \
	{                                                   \
		.kind = EV_VMALLOC, .vmalloc.step = (step_) \
	}

/* clang-format off */
const struct class_rule memory_class_rules[] = {
	{ "kblame_bulk_alloc_*", { .kind = EV_SLAB_BULK_ALLOC, .slab.node = -1 },
	  FIELDS(OBJECTS,
		 NEEDED("bytes_req", event.slab.requested_bytes, SLOT_32),
		 NEEDED("bytes_alloc", event.slab.allocated_bytes, SLOT_32)) },
	{ "kblame_bulk_caller", { .kind = EV_SLAB_BULK_ALLOC },
	  FIELDS(NEEDED("call_site", event.slab.call_site, SLOT_64)) },
	{ "kblame_bulk_free_*", { .kind = EV_SLAB_BULK_FREE }, FIELDS(OBJECTS) },
	{ "kblame_rcu_free", { .kind = EV_SLAB_RCU_FREE },
	  FIELDS(NEEDED("head", event.slab.call_site, SLOT_64),
		 NEEDED("object", event.slab.address, SLOT_64)),
	  finish_rcu_free },

	{ "kblame_vmalloc_entry", VMALLOC(VMALLOC_ENTRY),
	  FIELDS(NEEDED("gfp_flags", event.vmalloc.gfp_flags, SLOT_64)) },
	{ "kblame_vmalloc_pages", VMALLOC(VMALLOC_PAGES),
	  FIELDS(NEEDED("pages", event.vmalloc.pages, SLOT_32)) },
	{ "kblame_vmalloc_exit", VMALLOC(VMALLOC_EXIT),
	  FIELDS(NEEDED("address", event.vmalloc.address, SLOT_64)) },
	{ "kblame_vmalloc_free", VMALLOC(VMALLOC_FREE),
	  FIELDS(NEEDED("address", event.vmalloc.address, SLOT_64)) },
	{ "page_pool_state_hold",
	  { .kind = EV_POOL_PAGE, .page = { .gfp_flags = UNKNOWN_GFP_FLAGS, .migrate_type = -1 } },
	  FIELDS(NEEDED("pfn", event.page.frame, SLOT_64)) },
	{ 0 },
};
/* clang-format on */
