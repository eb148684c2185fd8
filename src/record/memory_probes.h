/*
 * Probes for the kernel's allocations and frees that have no tracepoint: slab objects in bulk,
 * kfree_rcu(), and the pages that vmalloc takes in bulk. read/events/memory.h declares them.
 */
#pragma once

#include "record/probes.h"

/* Adds those that the request needs and the kernel allows, and tells the user what is missing. */
void memory_probes_add(const struct probes *probes, const struct record_request *request,
		       tracepoint_list *into);

/* Before a recording stops: lets the frees that only await an RCU grace period happen. */
void memory_await_deferred_frees(const struct record_request *request);
