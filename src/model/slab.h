/* Slab objects, from their allocation to their free. Sends NOTICE_SLAB. */
#pragma once

#include "model/interrupts.h"
#include "model/objects.h"

struct slab {
	struct model *model;
	struct objects objects;
	const struct interrupts *interrupts;
	struct origins origins;
};

extern const struct model_part slab_part;

void slab_visit_live(const struct slab *slab, allocation_visitor *visit, void *context);
