/* A captured value, as Python's str() and repr() give it. */
#pragma once

#include "analysis/period/datum.h"

void add_python_text(struct buffer *into, const struct datum *datum);
void add_python_literal(struct buffer *into, const struct datum *datum);
