/*
 * Slab objects by address, from their allocation to their free. Sends NOTICE_SLAB.
 *
 * A freed object keeps its slot: addresses are soon used again, and a second free is recognised.
 * Once the table is large, freed slots are dropped rather than made room for, so memory follows
 * the live objects.
 */
#pragma once

#include "model/interrupts.h"
#include "model/origins.h"

struct slab_slot {
	uint64_t address;	      /* 0 if the slot is empty */
	struct allocation allocation; /* its origin is 0 once it is freed */
	uint32_t size_bytes;
};

_Static_assert(sizeof(struct slab_slot) == 32, "two slots fill a cache line");

struct slab {
	struct model *model;
	struct slab_slot *slots;
	size_t mask, used, live;
	unsigned hash_shift;
	const struct interrupts *interrupts;
	struct origins origins;
};

extern const struct model_part slab_part;

void slab_visit_live(const struct slab *slab, allocation_visitor *visit, void *context);
