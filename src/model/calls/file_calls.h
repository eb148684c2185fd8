/*
 * Which file each system call is on, and what it does to the table of descriptors.
 *
 * A descriptor is looked up when the call begins, as another thread may close it meanwhile. All
 * changes but close take effect when the call has succeeded.
 */
#pragma once

#include "model/calls/call_roles.h"
#include "model/calls/calls.h"
#include "model/calls/files.h"

struct file_call_notice {
	const struct call_notice *call;
	enum file_operation operation;
	file_id file;	     /* of a copy, the source; of an open, what it made */
	file_id destination; /* of a copy */
	int32_t fd;	     /* negative if it has none */
	uint64_t size_bytes;
	bool is_unsized; /* it moved data, but the trace does not say how much */
	bool is_unsure;	 /* events were lost since a descriptor got its name */
};

enum unseen_io {
	UNSEEN_IO_URING,
	UNSEEN_AIO,
	UNSEEN_SHARED_MAPPING,
	UNSEEN_PRIVATE_MAPPING,
};

/* A call after which data can move without further calls. The loader's mappings are left out. */
struct unseen_io_notice {
	const struct call_notice *call;
	enum unseen_io means;
	file_id file;
};

struct file_calls;

extern const struct model_part file_calls_part;

const struct files *file_calls_files(const struct file_calls *file_calls);
/* Whether some calls had only a number, of an unknown architecture. */
bool file_calls_may_miss_some(const struct file_calls *file_calls);

/* The file of the call that the task is in; 0 if it is in none, or that names no file. */
file_id file_calls_in_progress(struct file_calls *file_calls, task_id task);
