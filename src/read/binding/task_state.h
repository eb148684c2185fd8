/* The encodings that sched_switch's prev_state has had. */
#pragma once

#include "read/trace_info.h"

/* Going by the kernel's and the tracer's versions. */
enum state_encoding task_state_encoding_for(const struct trace_info *info);

/* Whether the versions leave it open if the states are one bit too high. The data can tell. */
bool task_state_may_be_shifted(const struct trace_info *info);

enum leaving task_state_decode(const struct trace_info *info, uint32_t state);
