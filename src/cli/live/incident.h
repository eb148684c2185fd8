/* What made `watch` save a recording, and the text that explains it. */
#pragma once

#include "cli/live/cause.h"
#include "query/check/check.h"

/* A rule that held in one interval. */
struct hit {
	const struct rule *rule;
	uint64_t begin_ns, end_ns; /* from where the latency began, if the rule is about one */
	time_t wall_time;
	struct cell value;
	unsigned causes;	  /* the CAUSE_BIT()s of the losses that explain it */
	uint64_t latest_begin_ns; /* the trouble had begun by then */
	char *row_name;		  /* NULL for a total, a sum or a count */
	char *syscall;		  /* if the row names one */
	struct party party;
};

/* Zeroed, there is none. */
struct incident {
	VEC(struct hit) hits;
};

void incident_add(struct incident *incident, const struct rule *rule,
		  const struct rule_match *match, const struct filters *filters, uint64_t begin_ns,
		  uint64_t end_ns);
void incident_deinit(struct incident *incident);

/* `path` is where the recording lies, and `final_path` where it will. */
struct error *incident_explain(const struct incident *incident, const char *path,
			       const char *final_path, uint64_t kept_from_ns, struct buffer *text);
/* Of such a text, for a line of the log. To be freed. */
char *incident_first_cause(const char *text);
