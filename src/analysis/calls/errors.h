/* How the result of a system call is shown. */
#pragma once

#include "base/table.h"
#include "model/calls/calls.h"

/* "ENOENT", or "errno_N" for a number with no name. Unknown for 0. */
struct cell cell_errno(struct model *model, uint32_t number);

static inline struct cell cell_call_result(const struct call_notice *call)
{
	return cell_if(call->exit->result != NO_RESULT, cell_signed(call->exit->result));
}
