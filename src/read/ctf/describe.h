/* Gathers what CTF metadata says about the tracer and the traced machine. */
#pragma once

#include "read/ctf/layout.h"

/* Fails if the traces are of different kernels, whose tasks and CPUs must not be mixed. */
struct error *ctf_describe(struct ctf_layout *const *layouts, size_t count,
			   struct trace_info *info);
