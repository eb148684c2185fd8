/* Holds a result against rules. Whatever cannot be shown to hold, fails. */
#pragma once

#include "query/check/rule.h"
#include "query/result.h"

extern const struct table_spec verdicts_table, violations_table;

/* Adds to tables of those two specs, and returns whether the rule holds. `baseline` may be NULL. */
bool check_rule(const struct rule *rule, const struct result *result, const struct result *baseline,
		struct table *verdicts, struct table *violations);

/* For `watch`: the row for which a rule holds by the widest margin, whatever the others do. */
struct rule_match {
	const struct table *table; /* the result's, as is the row */
	const struct cell *row;	   /* NULL for a sum or a count */
	struct cell value;	   /* unknown if it holds for none */
	char *obstacle;		   /* why the result could not show a match, or NULL; to be freed */
};

struct rule_match find_match(const struct rule *rule, const struct result *result,
			     const struct result *baseline);
