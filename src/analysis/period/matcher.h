/*
 * Follows the instances of periods through a pass, as a part of the model. It sends NOTICE_PERIOD
 * for each instance that closes, children before their parents. The pass must have the set's
 * picker, with picked_fields.
 *
 * Each event is first tested against the ends, so no instance ends on its own first event.
 */
#pragma once

#include "analysis/period/instance.h"
#include "base/warnings.h"
#include "model/core/model.h"

/* With a struct instance. Periods are made of events whatever their kind. */
#define NOTICE_PERIOD NOTICE_OF(EV_OTHER)

struct matcher_settings {
	const struct period_set *set;
	uint64_t from_ns;  /* earlier events begin nothing */
	bool keeps_trees;  /* an instance lives as long as its root... */
	instance_vec *out; /* ...and closed roots go here, if it is not NULL */
};

struct period_matcher;

/* Before the first event. The model owns it, and has only one. */
struct period_matcher *period_matcher_start(struct model *model, struct matcher_settings settings);
struct period_matcher *period_matcher_of(struct model *model);

/* Closes all that is open, as unfinished. */
void period_matcher_finish(struct period_matcher *matcher, uint64_t end_ns);

/* It has NULLs in it. */
const instance_vec *period_matcher_open(const struct period_matcher *matcher,
					const struct period *period);

/* Says what never matched, which is most often misspelt. */
void period_matcher_warn(const struct period_matcher *matcher, warning_list *warnings);
