/* Output that must wait for what is printed before it. A large one moves to a temporary file. */
#pragma once

#include "output/stream.h"

/* A zeroed one is empty. Text is added to held.pending. */
struct backlog {
	struct stream held;
	bool has_file;
};

/* Call it between rows. */
void backlog_spill_if_large(struct backlog *backlog);
/* Leaves the backlog empty. */
void backlog_release(struct backlog *backlog, struct stream *out);
void backlog_deinit(struct backlog *backlog);
