/* All the CTF traces found under one directory, read as one. */
#pragma once

#include "read/reader.h"

/* *ret stays NULL if the directory holds none. */
struct error *ctf_open(const char *path, struct trace_info *info, struct reader **ret);
