/* An open trace of any format. It can be read any number of times, with read/pass.h. */
#pragma once

#include "read/reader.h"

struct source {
	struct trace_info info;
	struct reader *reader;
};

/* The format is told from the content. */
struct error *source_open(const char *path, struct source **ret);
void source_free(struct source *source);
DEFINE_FREEP(struct source *, source_free)
