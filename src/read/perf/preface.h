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

struct file;

/* Fills info->recording.notes. Leaves *feature_list_offset alone if another recorder wrote the
 * file. */
struct error *perf_preface_load(const struct file *file, bool swap, struct trace_info *info,
				uint64_t *feature_list_offset);
