/* Reads all of a trace.dat but its events, whichever layout it has. */
#pragma once

#include "read/dat/file.h"

/* The file is to be deinitialised after a failure too. */
struct error *dat_file_load(const char *path, struct dat_file *file, struct trace_info *info);
