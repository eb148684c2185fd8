/* The hosts that stand apart from the rest of a fleet. */
#pragma once

#include "query/result.h"

extern const struct table_spec outliers_table;

struct table *find_outliers(const struct result *fleet);
