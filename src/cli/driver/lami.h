/* How Trace Compass talks to an analysis, over the LAMI protocol. */
#pragma once

#include "analysis/engine/analysis.h"
#include "cli/args/command.h"
#include "cli/driver/terminal.h"
#include "output/stream.h"

struct lami_settings {
	bool wants_version, wants_metadata, wants_test, wants_progress;
};

/* For settings that have a struct lami_settings at `offset`. */
/* clang-format off */
#define LAMI_OPTIONS(offset) { "Trace Compass (LAMI 1.0)", OPTIONS( \
	{ "mi-version", 0, NULL, "print the protocol's version", option_flag, \
	  (offset) + offsetof(struct lami_settings, wants_version) }, \
	{ "metadata", 0, NULL, "describe the tables", option_flag, \
	  (offset) + offsetof(struct lami_settings, wants_metadata) }, \
	{ "test-compatibility", 0, NULL, "print an error object if the trace lacks the events", option_flag, \
	  (offset) + offsetof(struct lami_settings, wants_test) }, \
	{ "output-progress", 0, NULL, "print progress lines before the results", option_flag, \
	  (offset) + offsetof(struct lami_settings, wants_progress) }) }
/* clang-format on */

/* Trace Compass then reads standard error as part of the answer, so it must stay silent. */
static inline bool lami_is_probing(const struct lami_settings *settings)
{
	return settings->wants_version || settings->wants_metadata || settings->wants_test;
}

/* An error, which names the `events`, unless the trace has one of the kinds. */
struct error *lami_test_events(struct source *source, struct kind_set kinds, const char *events);
/* An error unless the trace has the events of at least one of the request's analyses. */
struct error *lami_test_compatibility(struct source *source, const struct plan *plan);

/* A bar for people, and lines for Trace Compass. Zeroed, it shows neither. */
struct progress {
	struct progress_bar bar;
	struct stream *out; /* where the results go, or NULL */
	bool wants_lines;
	uint64_t next_line_ns; /* 0 before the first */
};

/* For a run_sink, with a struct progress. It fails once `out` has. */
struct error *progress_show(void *progress, double fraction);
/* At most ten lines a second, and always those for 0 and 1. It ends after 1. */
void lami_progress_show(struct progress *progress, double fraction);

/* To standard output, whole. */
struct error *print_text(const char *text);
void lami_print_error(const char *message);
