/*
 * Writes perf.data in its file form. All that describes the recording goes before the data (see
 * read/perf/preface.h), so finishing takes only a short list at the end and a few numbers.
 */
#pragma once

#include <linux/perf_event.h>

#include "read/perf/file.h"

struct recorded_event {
	struct perf_event_attr attribute;
	char *name;
	VEC(uint64_t) ids;
};

typedef VEC(struct recorded_event) recorded_events;

/* By enum perf_feature. Those left empty are not written. */
struct perf_features {
	struct buffer bodies[32];
};

void perf_features_deinit(struct perf_features *features);

/* A zeroed output is unopened. It does not own its descriptor. */
struct perf_output {
	int fd;
	uint64_t data_offset, end, clock_data_offset;
	/* Ends of rounds, to cut at after an error. The earlier leaves room for the list. */
	uint64_t latest_safe_end, earlier_safe_end;
	struct buffer feature_list, packed;
	struct ZSTD_CCtx_s *compressor;
	int failure; /* the errno of the first failed write; later ones are not tried */
};

/* Adds the names of the events, and the compression, to the features. */
void perf_output_begin(struct perf_output *output, int fd, bool compress,
		       const recorded_events *events, struct perf_features *features,
		       const struct buffer *notes);
/* Records. One may be split between two calls. */
void perf_output_add(struct perf_output *output, const void *bytes, size_t size_bytes);
/* To be called when every CPU's buffer has been added once more. */
void perf_output_end_round(struct perf_output *output);
/* Says that no one offset leads from the trace's clock to the wall clock. */
void perf_output_drop_wall_clock(struct perf_output *output);
/* After a failure it drops the unfinished round. False if even so the file is not whole. */
bool perf_output_finish(struct perf_output *output);
/* After perf_output_finish(): what stored_names_write() gave. False, with errno, if it is left out.
 */
bool perf_output_add_names(struct perf_output *output, const struct buffer *names);
/* NULL unless a write has failed. */
struct error *error_of_output(const char *path, const struct perf_output *output);
void perf_output_deinit(struct perf_output *output);
