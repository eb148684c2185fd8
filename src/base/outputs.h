/*
 * Keeps a run from writing over what it reads. The run declares its outputs before it opens an
 * input. Whatever then takes a file, or a name in a folder, for input says so here, as file_open()
 * does for every file. A clash is remembered, so it counts even where a reader only warns of a
 * file that it cannot use. Files are told apart by inode, and so through any link.
 */
#pragma once

#include "base/error.h"

/* `path` is borrowed, for messages. `target` is where its links lead. */
struct error *outputs_declare(const char *path, const char *target);
void outputs_forget(void);

/* These may be called from any thread. */
void input_at_fd(int fd);
/* Whether or not it exists yet. NULL is ignored. */
void input_at_path(const char *path);
/* A file in the folder whose name fits the glob would be read, were it there. */
void input_in_folder(const char *folder, const char *glob);

/* A usage error if an output has clashed with an input so far. */
struct error *outputs_check(void);
