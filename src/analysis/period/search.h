/*
 * An expression, compiled for one class of events: it finds the open instances that an event ends,
 * or those under which it begins a child.
 *
 * Each alternative (a || b) is split in three. What depends on the event alone is tested once.
 * Equalities between the event and the instance become the key of an index. Only the instances
 * with that key are tested in full.
 */
#pragma once

#include "analysis/period/fields.h"
#include "analysis/period/pool.h"

struct alternative {
	const struct term *of_event, *of_instance;
	const struct pool_index *index;
	struct property key[MOST_KEY_PARTS];
};

struct search {
	const struct pool *pool;
	bool finds_parents;
	struct alternative *alternatives;
	size_t alternative_count; /* 0 if no event of the class can match */
};

/* `term` is from term_for_class(). The pool holds the period's own instances, or their parents. */
struct search search_compile(struct arena *arena, const struct term *term, struct pool *pool,
			     bool finds_parents);

/* Replaces the content of `found`; the oldest come first. */
void search_run(const struct search *search, const struct event_view *view, instance_vec *found);

/* What operands refer to. An instance may be NULL if none does. */
struct term_context {
	const struct event_view *view;
	const struct instance *instance, *parent;
};

struct datum operand_value(const struct operand *operand, const struct term_context *context);
bool term_holds(const struct term *term, const struct term_context *context);
