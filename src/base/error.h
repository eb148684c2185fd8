/*
 * What can fail returns `struct error *`, NULL on success. The message is one line for the user:
 * the file, the place, the cause. Only cli/ prints it.
 */
#pragma once

#include "base/macros.h"

enum error_kind {
	ERROR_INPUT,	 /* unusable input, or an I/O error */
	ERROR_USAGE,	 /* the user asked for something that cannot be done */
	ERROR_CANCELLED, /* nobody reads the output any more */
};

struct error {
	enum error_kind kind;
	char *message;
};

#define RETURNS_ERROR __attribute__((returns_nonnull, warn_unused_result, cold))

struct error *error_new(const char *format, ...) PRINTF_LIKE(1, 2) RETURNS_ERROR;
struct error *error_usage(const char *format, ...) PRINTF_LIKE(1, 2) RETURNS_ERROR;
/* "what: <text of errno>" */
struct error *error_from_errno(const char *what) RETURNS_ERROR;
struct error *error_cancelled(void) RETURNS_ERROR;
/* Puts "context: " in front. Passes NULL through. */
struct error *error_wrap(struct error *error, const char *format, ...) PRINTF_LIKE(2, 3);
void error_free(struct error *error);
DEFINE_FREEP(struct error *, error_free)

/* The static analyzer ignores returns_nonnull, and would follow a failure as if it succeeded. */
#ifdef __clang_analyzer__
#define NEVER_NULL(pointer) ((pointer) ?: (__builtin_unreachable(), NULL))
#define error_new(...) NEVER_NULL(error_new(__VA_ARGS__))
#define error_usage(...) NEVER_NULL(error_usage(__VA_ARGS__))
#define error_from_errno(what) NEVER_NULL(error_from_errno(what))
#endif
