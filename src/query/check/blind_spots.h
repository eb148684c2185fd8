/*
 * A count of no rows says "none" only if the trace could have shown one. A table can be there and
 * still be blind to what a rule selects, as one of files is without their names.
 */
#pragma once

#include "query/check/rule.h"
#include "query/result.h"

/* Another table that rule_blind_spot() looks at, or NULL. */
const struct table_spec *rule_witness(const struct rule *rule);

/* Why the rows that the rule selects could not be in `table`, or NULL. The caller frees it. */
char *rule_blind_spot(const struct rule *rule, const struct table *table,
		      const struct result *result);
