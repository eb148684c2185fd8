/* The names of flag bits, from a tracepoint's print format. The bits move between kernels. */
#pragma once

#include "read/info/dialect.h"

/* Takes each `{ constant expression, "NAME" }` of the first __print_flags() that evaluates. */
void flag_names_parse(const char *format_text, flag_names *into);
