/* What `kblame record` was asked to watch. All is zero for another recorder's trace. */
#pragma once

#include "base/buffer.h"
#include "base/vec.h"

struct recording {
	struct buffer notes; /* as stored; read/info/notes.h fills in the rest from them */
	VEC(int32_t) subject_pids, recorder_pids;
	bool has_subject_only; /* other tasks were not recorded */
	bool in_pid_namespace;
};
