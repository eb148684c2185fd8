/* A result as a file: versioned JSON, described in kblame-result(5). */
#pragma once

#include "query/result.h"

#define SAVED_MARKER "kblame_result"
#define SAVED_VERSION 1
#define MOST_SAVED_BYTES (256 * MIB)

/* Equal results give equal bytes. */
void saved_write(const struct result *result, struct buffer *into);

/* Tells from the first bytes of a file, as text. */
bool saved_is_at_start(const char *text);
/* *ret starts zeroed, and is the caller's to free whatever happens. */
struct error *saved_read(const char *bytes, size_t size_bytes, struct result *ret);
