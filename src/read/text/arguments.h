/* The arguments of a system call, as the kernel and trace-cmd's futex plugin print them. */
#pragma once

#include "read/text/scan.h"

/* A hexadecimal number, with what Linux 6.19 adds of a buffer: 0x7ffe (68:69) "hi" */
bool arguments_scan_number(struct slice *text, uint64_t *ret);

/* "O_RDONLY|O_CLOEXEC|0x200000", or "FUTEX_WAIT|FUTEX_PRIVATE_FLAG". It must start with a name. */
bool arguments_scan_names(struct slice *text, uint64_t *ret);
