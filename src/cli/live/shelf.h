/*
 * The folder in which `watch` keeps recordings, each with its text.
 *
 * A recording holds the name that it was given. It is the shelf's own only while it has that name,
 * so nothing else is ever deleted, and renaming one keeps it for good.
 */
#pragma once

#include <time.h>

#include "output/whole_file.h"

#define RECORDING_SUFFIX ".data"
#define TEXT_SUFFIX ".txt"

/* A zeroed shelf is closed. */
struct shelf {
	const char *folder;
	uint64_t most_bytes;
	int lock_fd;
};

/* Makes the folder if need be. No other shelf may have it. */
struct error *shelf_open(const char *folder, uint64_t most_bytes, struct shelf *ret);
void shelf_close(struct shelf *shelf);

/* "FOLDER/PREFIX-20260131T120000Z", such that neither suffix makes the name of a file. */
char *unused_stem(const char *folder, const char *prefix, time_t moment);

/* As pending_file_open(), for a file that only the user may read, as any recording. */
struct error *open_private_file(const char *path, struct pending_file *ret);

/* Deletes the oldest until the rest fit, but never this one. */
void shelf_make_fit(const struct shelf *shelf, const char *newest_path);
