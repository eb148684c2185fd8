/*
 * The names of flag bits, from a tracepoint's print format. The bits move between kernels.
 *
 * libtraceevent 1.7.1 gives up on the print format of mm_page_alloc in two of five Android kernels
 * (4.4 and 5.10), and so on its flags. See also read/tracepoint/formats.h.
 */
#pragma once

#include "read/info/dialect.h"

/* Takes each `{ constant expression, "NAME" }` of the first __print_flags() that evaluates. */
void flag_names_parse(const char *format_text, flag_names *into);
