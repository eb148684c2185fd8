/* What the payloads of all subjects are made of. */
#pragma once

#include "base/value.h"

#define NO_TID (-1)

/* An offset into the chunk's arena; 0 is "absent". */
typedef uint32_t arena_ref;

struct integer_array {
	uint64_t count;
	uint64_t items[];
};
