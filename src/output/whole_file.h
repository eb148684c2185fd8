/* A file is written beside its place and then renamed, so that it appears whole or not at all. */
#pragma once

#include "base/buffer.h"
#include "base/error.h"

struct pending_file {
	const char *path; /* not owned; NULL while none is open */
	char *temporary;  /* NULL for a device or a pipe, which is written directly */
	char *target;
	int fd;
};

struct error *pending_file_open(const char *path, struct pending_file *ret);
struct error *pending_file_commit(struct pending_file *file);
/* Removes what was not committed. */
void pending_file_deinit(struct pending_file *file);

struct error *write_whole_file(const char *path, const struct buffer *content);

/* A usage error if writing `output` would replace `input`, or a file of a trace in that folder. */
struct error *check_not_input(const char *output, const char *input);
