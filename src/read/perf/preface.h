/*
 * `kblame record` puts this right after the header of perf.data, where no section points and so
 * perf does not look. It writes the features before the data, and lists them here as well as in
 * the usual place at the end, so that a file whose recorder was killed lacks nothing.
 */
#pragma once

#include "read/info/notes.h"

#define PERF_PREFACE_OFFSET 104

enum perf_ending {
	PERF_ENDING_NONE, /* still being written, or the recorder was killed */
	PERF_ENDING_PLANNED,
	PERF_ENDING_WRITE_ERROR,
};

struct perf_preface {
	uint64_t magic; /* NOTES_MAGIC */
	uint64_t ending;
	uint64_t feature_list_offset;
	uint64_t notes_offset, notes_bytes;
};

/* The stored names come last in the file, followed by this. perf does not look there either. */
struct perf_names_trailer {
	uint64_t names_bytes;
	uint64_t magic; /* STORED_NAMES_MAGIC */
};

#define STORED_NAMES_MAGIC UINT64_C(0x53454d414e424b00)

struct file;

struct error *perf_stored_names_load(const struct file *file, bool swap, struct buffer *into);

/* Fills info->recording.notes. Leaves *feature_list_offset alone if another recorder wrote the
 * file. */
struct error *perf_preface_load(const struct file *file, bool swap, struct trace_info *info,
				uint64_t *feature_list_offset);

/* Its NOTE_SAVED_AS, which comes first, to be freed; or NULL. Only in this machine's byte order. */
char *perf_preface_saved_name(const struct file *file);
