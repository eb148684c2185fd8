/* One occurrence of a period. */
#pragma once

#include "analysis/period/definition.h"
#include "model/core/tasks.h"

typedef VEC(struct instance *) instance_vec;

/* Where an event stands: after `rank` others of that time, among those that periods look at. */
struct event_place {
	uint64_t time_ns;
	uint32_t rank;
};

#define AFTER_ALL_RANKS UINT32_MAX

static inline int event_place_compare(struct event_place a, struct event_place b)
{
	return COMPARE(a.time_ns, b.time_ns) ?: COMPARE(a.rank, b.rank);
}

enum instance_fate {
	INSTANCE_OPEN,
	INSTANCE_FINISHED,
	INSTANCE_UNFINISHED, /* its parent ended first, or the trace did */
	INSTANCE_BROKEN,     /* events were lost meanwhile, and its true end may be among them */
};

struct instance_total {
	uint64_t count, ns;
};

struct instance_list {
	struct instance *first, *last;
};

struct instance {
	const struct period *period;
	struct instance *parent;
	uint64_t number; /* from 1, in the order of beginning */
	enum instance_fate fate;
	struct event_place begin, end;

	/* Of the event that began it. */
	task_id task;
	int32_t tid, pid;
	const char *comm; /* the model's */
	uint16_t cpu;
	bool began_in_user_space;
	task_id end_task;

	struct instance *previous, *next; /* in one of its parent's two lists */
	struct instance_list open_children;
	struct instance_list closed_children; /* in the order of closing, if trees are kept */

	struct datum *captures;		    /* as in its period, once it has closed */
	struct instance_total *descendants; /* finished ones, by the periods that follow its own */
	uint32_t slot;			    /* among the open ones of its period */
	struct datum kept[];
};

/* These two copy the texts. */
struct instance *instance_new(const struct period *period, const struct datum *kept);
void instance_set_captures(struct instance *instance, const struct datum *captures);
/* With its closed children. */
void instance_free(struct instance *instance);
void instance_vec_deinit(instance_vec *instances);
/* In the order of beginning. */
void instance_vec_sort(instance_vec *instances);

void instance_list_append(struct instance_list *list, struct instance *instance);
void instance_list_remove(struct instance_list *list, struct instance *instance);

static inline uint64_t instance_duration_ns(const struct instance *instance)
{
	return instance->end.time_ns - instance->begin.time_ns;
}

/* Its captures as one structure, built in `scratch`; NULL if its period has none. */
const struct value *instance_captures(const struct instance *instance, struct buffer *scratch);
