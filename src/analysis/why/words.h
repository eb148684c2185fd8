/* The steps of a critical path in plain words. */
#pragma once

#include "model/path.h"

/* "name 123" */
void add_task_name(struct buffer *into, const struct model *model, task_id task);
/* " in read /etc/passwd", or nothing. */
void add_standpoint(struct buffer *into, struct standpoint standpoint);

/* What the task on the path did, to follow its name: "waited for disk 8:0 in fsync /a". */
void add_predicate(struct buffer *into, const struct history *history,
		   const struct segment *segment);

/* For scripts: the device, handler or reason, then the call and file. NULL if there is none. */
const char *describe_detail(struct buffer *scratch, const struct history *history,
			    const struct segment *segment);

/* "60% waiting for a CPU, 40% running": the largest first. own_ns is the subject's own running. */
void add_shares(struct buffer *into, const uint64_t by_cause[CAUSE_COUNT], uint64_t own_ns);
