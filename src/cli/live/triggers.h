/* The rules of `watch`: what they need, when they hold, and how long they then rest. */
#pragma once

#include "cli/driver/rules.h"
#include "cli/live/incident.h"

struct trigger {
	uint64_t rest_ns; /* its last rest */
	uint64_t rests_until_ns;
	bool has_paused; /* since it last fired, there was an interval in which it did not hold */
	bool has_warned;
};

/* Zeroed, there are none. */
struct triggers {
	rule_list rules;
	VEC(struct trigger) states;
	spec_list tables;
	struct result baseline;
	const struct filters *filters;
	uint64_t cool_down_ns, after_ns;
};

/* Adds their tables to the request, and their events to the kinds. */
struct error *triggers_load(struct triggers *triggers, const struct rule_settings *settings,
			    struct report_settings *report, struct kind_set *kinds);
void triggers_deinit(struct triggers *triggers);

/* Adds those that hold and do not rest to the incident. It takes the report's tables. */
void triggers_check(struct triggers *triggers, struct report *report, const struct outcome *outcome,
		    struct incident *incident);
