/*
 * Where a trace goes. It starts under a temporary name, so that a recording that fails to start
 * leaves the last one in place.
 */
#pragma once

#include "base/error.h"

/* A zeroed destination is unopened. */
struct destination {
	char *path;	 /* the final one */
	char *temporary; /* NULL once published */
	int fd;		 /* of a file; -1 for a directory */
};

/* Both are private to the user, who is the one that ran sudo. */
struct error *destination_create_file(const char *path, struct destination *ret);
struct error *destination_create_directory(const char *path, struct destination *ret);

/* Makes any other file so too. */
void destination_make_private(int fd);

/* Gives it its final name. What had that name becomes NAME.old. */
struct error *destination_publish(struct destination *destination);
/* For a directory that others have filled: makes all that is in it private to the user. */
void destination_hand_over(const char *path);
/* Removes it unless it was published. */
void destination_deinit(struct destination *destination);
