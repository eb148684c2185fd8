/* An open trace of any format. It can be read any number of times, with read/pass.h. */
#pragma once

#include <signal.h>

#include "read/reader.h"

struct source {
	struct trace_info info;
	struct reader *reader;
	struct scratch *scratch;
	unsigned archives_opened;
};

/*
 * The format is told from the content; "-" is standard input. Archives and pipes are copied to a
 * temporary folder, which only source_free() removes. That can take long, so it ends with
 * ERROR_CANCELLED once *cancelled, which a signal handler may set, is not 0.
 */
struct error *source_open_cancellable(const char *path, const volatile sig_atomic_t *cancelled,
				      struct source **ret);
struct error *source_open(const char *path, struct source **ret);
void source_free(struct source *source);
DEFINE_FREEP(struct source *, source_free)
