/*
 * A file is written beside its place and then renamed, so that it appears whole or not at all.
 * One that it replaces passes on its permissions, and its owner as far as we may give it.
 */
#pragma once

#include "base/buffer.h"
#include "base/error.h"

/*
 * Call it for each output before any input is opened. It fails if the file could not be written,
 * and from then on, to read it is an error: see base/outputs.h. A NULL path is ignored.
 */
struct error *plan_output(const char *path);

/* How their names start. They are hidden, as a search for the trace passes over such names. */
#define PENDING_PREFIX ".kblame-"

struct pending_file {
	const char *path; /* not owned; NULL while none is open */
	char *temporary;  /* NULL for a device or a pipe, which is written directly */
	char *target;
	int fd;
};

/* *ret is the caller's to deinit, whatever happens. */
struct error *pending_file_open(const char *path, struct pending_file *ret);
struct error *pending_file_commit(struct pending_file *file);
/* Removes what was not committed. */
void pending_file_deinit(struct pending_file *file);

struct error *write_whole_file(const char *path, const struct buffer *content);
