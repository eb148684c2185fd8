/* Holds a result against rules. Whatever cannot be shown to hold, fails. */
#pragma once

#include "query/check/rule.h"
#include "query/result.h"

extern const struct table_spec verdicts_table, violations_table;

/* Adds to tables of those two specs, and returns whether the rule holds. `baseline` may be NULL. */
bool check_rule(const struct rule *rule, const struct result *result, const struct result *baseline,
		struct table *verdicts, struct table *violations);
