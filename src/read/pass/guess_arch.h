/* System calls come as numbers, and some traces do not say whose numbers they are. */
#pragma once

#include "read/reader.h"

/*
 * Looks at which numbers fork, exec, exit and sleep near the start of the trace. If they fit one
 * architecture clearly, it sets info->machine.arch, and warns that it did.
 */
struct error *guess_arch(struct reader *reader, struct trace_info *info);
