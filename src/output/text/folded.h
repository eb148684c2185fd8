/* Folded stacks, the input of flame graph tools: "comm;outermost;...;innermost bytes". */
#pragma once

#include "output/printer.h"

/* For one table with the columns comm, stack, and allocated_bytes or live_bytes. */
extern const struct format folded_allocated_format, folded_live_format, folded_time_format;
