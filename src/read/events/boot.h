/* The functions that set the kernel up. Only its command line can have them recorded. */
#pragma once

#include "read/events/parts.h"

struct initcall_fields {
	uint64_t function;
	int32_t result;
};

/* clang-format off */
#define BOOT_EVENTS(EVENT, ALSO) \
	EVENT(EV_INITCALL_START, .reads = "initcall_start", .traits = NEEDS_SYMBOLS, \
	      FIELDS(NEEDED("func", event.initcall.function, SLOT_64)), \
	      PRINTED({ "func=%P%*", "func" })) \
	EVENT(EV_INITCALL_FINISH, .reads = "initcall_finish", \
	      FIELDS(NEEDED("func", event.initcall.function, SLOT_64), \
		     FIELD("ret", event.initcall.result, SLOT_32)), \
	      PRINTED({ "func=%P ret=%d%*", "func ret" }))
/* clang-format on */
