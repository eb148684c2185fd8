/* Runs the `lttng` program. */
#pragma once

#include "base/buffer.h"
#include "base/error.h"

/* The arguments end with NULL. An error quotes what it printed. `output` may be NULL. */
struct error *lttng_run(struct buffer *output, ...) __attribute__((sentinel));
