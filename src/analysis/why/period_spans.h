/* The finished instances of periods, among which --worst period chooses. */
#pragma once

#include "analysis/engine/scope.h"

struct period_span {
	uint64_t begin_ns, end_ns;
	task_id task;	   /* that ended it, or else that began it */
	const char *label; /* its period and captures */
};

typedef VEC(struct period_span) period_span_list;

/* Before the first event. */
void period_spans_start(struct model *model, const struct period_request *request);

/* Those that end in the scope, as a range of the model's own list. */
period_span_list period_spans_in(const struct scope *scope);

void period_spans_warn(const struct scope *scope);
