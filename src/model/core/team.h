/*
 * The models of one pass: one for each strand that is in use, so that they can be fed side by side.
 *
 * Each has its own core. All cores get every event that could change one, so they number the tasks
 * alike. Strands whose parts are used together share a model, and so does all that must happen in
 * one order. With few threads, more strands share one; no result depends on which do.
 */
#pragma once

#include "model/core/model.h"

#define ALL_STRANDS ((1U << STRAND_COUNT) - 1)

/* What all its models start with. It is borrowed. */
struct team_setting {
	const struct trace_info *info;
	struct reader *reader;
	const first_tasks *first;
	const struct model *foresight;
	struct symbols **symbols;
	unsigned jobs;
	bool has_many_scopes, keeps_births;
};

struct team;

struct team *team_new(struct team_setting setting);
void team_free(struct team *team);

/* A bit for each strand that these parts, or those they use, belong to. There is at least one. */
unsigned strands_of(const struct model_part *const *parts);

/* Before any model is asked for: these strands are to share one. */
void team_join(struct team *team, unsigned strands);
/* The model that has these parts. The first time, it must be asked for before the first event. */
struct model *team_model(struct team *team, const struct model_part *const *parts);

/* The steps that feed its models, for the parts and listeners that they have now. */
void team_plan_work(struct team *team, struct pass_work *into);

void team_forget_past(struct team *team);

typedef VEC(struct anomaly_count) anomaly_list;

/* Of all its models, in the order in which they first occurred. */
void team_list_anomalies(const struct team *team, anomaly_list *ret);
