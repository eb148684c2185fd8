/* The functions that set the kernel's parts and its modules up. */
#pragma once

#include "model/core/model.h"

/* Sent as NOTICE_OF(EV_INITCALL_FINISH). */
struct initcall_notice {
	uint64_t function;
	uint64_t begin_ns;
	int32_t result;
};

extern const struct model_part initcalls_part;
