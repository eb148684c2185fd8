/* How events are printed, including those that have no kind and are only listed. */
#pragma once

#include "read/binding/vocabulary.h"

/* Ends with a NULL text. NULL if "name=value" alone has to tell. */
const struct printed_form *known_patterns(const char *event);
