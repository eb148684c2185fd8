/* A series is a list of unsigned values: an amount at equal steps of time, and at the end. */
#pragma once

#include "base/value.h"

extern const char *const series_shapes[5];

/*
 * "growing": it still rises in its last quarter. "step": most of its rise came at once.
 * "levelled": it rose gradually, and no longer does. "flat" and "shrinking": it ends about where
 * it began, or lower. NULL for fewer than two points.
 */
const char *series_shape(const struct value *list);
