/* What a report must say of the trace as a whole: its size, its losses and its oddities. */
#pragma once

#include "analysis/run.h"

void outcome_complete(struct outcome *outcome, const struct model *model,
		      const struct pass_facts *facts);
