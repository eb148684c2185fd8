/* An open trace of any format. It can be read any number of times, with read/pass.h. */
#pragma once

#include <signal.h>

#include "read/reader.h"

struct source {
	struct trace_info info;
	struct reader *reader;
	struct scratch *scratch;
	unsigned archives_opened;
	bool may_be_boot_archive;
	struct boot_archive *boot; /* in place of the reader */
};

/*
 * The format is told from the content; "-" is standard input. Archives and pipes are copied to a
 * temporary folder, which only source_free() removes. That can take long, so it ends with
 * ERROR_CANCELLED once *cancelled, which a signal handler may set, is not 0.
 */
struct error *source_open(const char *path, const volatile sig_atomic_t *cancelled,
			  struct source **ret);
/* These two can give a boot archive. `paths` are its single files, and end with NULL. */
struct error *source_open_boot_or_trace(const char *path, const volatile sig_atomic_t *cancelled,
					struct source **ret);
struct error *source_open_boot_logs(char *const *paths, const volatile sig_atomic_t *cancelled,
				    struct source **ret);
/* Reads until it finds an event of one of these kinds. */
struct error *source_holds_any(struct source *source, event_mask kinds, unsigned jobs,
			       const volatile sig_atomic_t *cancelled, bool *ret);
void source_free(struct source *source);
DEFINE_FREEP(struct source *, source_free)
