/*
 * A private temporary folder, for input that cannot be read where it is: archives and pipes. It
 * is made on first use. Each item in it stands for something that the user knows by another name.
 */
#pragma once

#include "base/error.h"
#include "base/warnings.h"

struct scratch_item {
	char *path;
	char *shown_name;
};

struct scratch {
	char *folder;
	VEC(struct scratch_item) items;
	uint64_t written_bytes, entries;
	uint64_t limit_bytes; /* 0 until the first archive sets it */
};

/* Removes the folder and everything in it. */
void scratch_deinit(struct scratch *scratch);

/* Gives a path in the folder at which nothing exists yet. The scratch owns it. */
struct error *scratch_add(struct scratch *scratch, const char *shown_name, const char **ret_path);
/* The same, and makes a file there. The caller closes it. */
struct error *scratch_create(struct scratch *scratch, const char *shown_name, const char **ret_path,
			     int *ret_fd);
struct error *scratch_write(const struct scratch *scratch, int fd, const void *bytes,
			    size_t size_bytes);
/* Copies a pipe, or whatever else fd reads, to its end. */
struct error *scratch_spool(struct scratch *scratch, int fd, const char *shown_name,
			    const char **ret_path);

/* These replace the paths of items with their shown names. `scratch` may be NULL. */
struct error *scratch_translate_error(const struct scratch *scratch, struct error *error);
void scratch_translate_warnings(const struct scratch *scratch, warning_list *warnings);
