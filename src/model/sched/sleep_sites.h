/*
 * Where in the kernel each task went to sleep, by the stack of its switch, or else by the caller of
 * its time-out. A stack is named once, when it is first asked about, and only if an analysis has
 * opened the symbols.
 */
#pragma once

#include "model/core/model.h"

enum sleep_kind {
	SLEEP_OTHER,
	SLEEP_ASKED, /* a timer that ends it is the task's own */
	SLEEP_IO,
	SLEEP_NETWORK,
	SLEEP_LOCK,
	SLEEP_SIGNAL, /* where the freezer stops tasks too, unless its function has a frame */
	SLEEP_FROZEN,
	SLEEP_MEMORY_HIGH,
	SLEEP_DIRTY_PAGES,
	SLEEP_IO_COST,
};

/* All zero if nothing tells. Its pointers last as long as the model. */
struct sleep_site {
	const uint64_t *frames; /* innermost first */
	size_t frame_count;
	const char *function; /* the innermost that does more than wait; NULL without symbols */
	enum sleep_kind kind;
};

struct sleep_sites;

/* Its users ask the reader for switch_stacks. */
extern const struct model_part sleep_sites_part;

/* Of the task's last switch-out. A part that uses this one hears of a switch after it. */
struct sleep_site sleep_sites_last(struct sleep_sites *sites, task_id task);
/* Where there is no stack, these say in which function the task sleeps: now, or at once. */
void sleep_sites_name(struct sleep_sites *sites, task_id task, const char *function);
void sleep_sites_expect(struct sleep_sites *sites, uint32_t cpu, const char *function);
/* By the stack of the event in hand, such as the start of a wait for a lock. */
struct sleep_site sleep_sites_of_event(struct sleep_sites *sites, const struct event *event);
