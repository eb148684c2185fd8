/*
 * Temporary files and folders that do not outlive the process, however it ends: a janitor removes
 * those that are left. For the main thread only.
 */
#pragma once

#include "base/error.h"

/* TMPDIR, or /tmp. */
const char *temporary_folder(void);

/* A path that starts with `prefix` and ends at random. The caller creates it, exclusively. */
struct error *temporary_new(const char *prefix, char **ret_path);
/* Removes whatever is at the path, with all in it, and frees the path. */
void temporary_free(char *path);

/* The process's last act. Safe in a signal handler. False if it never had a temporary path. */
bool temporaries_sweep(void);
/* In a forked copy: those so far stay the parent's, and new ones get a janitor of their own. */
void temporaries_disown(void);
