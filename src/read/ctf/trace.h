/* CTF 1.8 and CTF 2, as LTTng and `perf data convert` write them. */
#pragma once

#include "read/reader.h"

/* Merges one or more directories, each with a file named "metadata". */
struct error *ctf_open(const text_list *directories, struct trace_info *info, struct reader **into);
