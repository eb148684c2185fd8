/*
 * Sorts instances into groups by captured values. The keys may belong to several periods, each an
 * ancestor of the next. An instance of the deepest of them, or of a period below it, is in one
 * group; one above is in the group of each such descendant.
 */
#pragma once

#include "analysis/period/instance.h"

struct group_key {
	const struct period *period;
	uint32_t capture;
	char *title; /* "request.status" */
};

/* Zeroed, it has no keys. */
struct group_keys {
	VEC(struct group_key) keys; /* by title */
	const struct period *deepest;
};

/* `text` is PERIOD.CAPTURE, or a capture's name if only one period has it. */
struct error *group_keys_add(struct group_keys *keys, const struct period_set *set,
			     const char *text);
void group_keys_deinit(struct group_keys *keys);

typedef VEC(intern_id) group_list;

struct period_grouper {
	const struct group_keys *keys; /* or NULL */
	/* How a label gives a value. */
	void (*add_datum)(struct buffer *label, const struct datum *datum);
	/* Descendants for which this is false give their ancestors no group. NULL takes all. */
	bool (*counts)(const void *context, const struct instance *instance);
	const void *context;

	struct intern_pool labels; /* "request.status = 200"; a group is the id of its label */
	struct buffer label;
	group_list groups;
	VEC(uint64_t) listed_in; /* by group: the last call that gave it */
	uint64_t calls;
};

void grouper_deinit(struct period_grouper *grouper);

/* The instance's tree must be kept. The list holds until the next call. */
const group_list *grouper_groups_of(struct period_grouper *grouper,
				    const struct instance *instance);
