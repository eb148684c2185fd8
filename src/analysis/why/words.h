/* The steps of a critical path in plain words. */
#pragma once

#include "model/history/path.h"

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

/* The short answer tells these apart from the rest of their causes. */
enum {
	SHARE_OWN_RUNNING = CAUSE_COUNT,
	SHARE_AWAITED_INTERRUPT,
	SHARE_COUNT
};

/* An enum cause, or one of the above. */
unsigned share_of(const struct segment *segment, task_id subject);
/* "60% waiting for a CPU, 40% running": the largest first. */
void add_shares(struct buffer *into, const uint64_t shares_ns[SHARE_COUNT]);
