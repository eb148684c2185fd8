/* For analyses that count the time which tasks lose, by its cause. */
#pragma once

#include "analysis/engine/scope.h"
#include "model/sched/holds.h"

extern const struct model_part delays_part;

/* An analysis's `adjust_reading` and `prepare`. */
void delays_adjust_reading(const struct scope *scope, struct read_request *reading);
struct error *delays_prepare(const struct scope *scope);

/* In a report: whether stacks say where tasks slept, as it takes to tell the kernel's locks. */
bool delays_know_sites(const struct scope *scope);

/*
 * Visits the delays in a state notice, clipped to the scope. A sleep that a signal could end is
 * none, unless a limit made it. Any other is CAUSE_THROTTLED, _DISK, _LOCK or else _KERNEL.
 */
void delays_visit(const struct scope *scope, const void *state_notice, delay_visitor *visit,
		  void *context);
/* Shows the states that are open at the scope's end and may be delays. */
void delays_show_open(const struct scope *scope, listener *listen, void *state);
