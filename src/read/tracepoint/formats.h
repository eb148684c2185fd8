/*
 * The kernel's descriptions of its tracepoints, as perf.data and trace.dat carry them.
 *
 * libtraceevent does not parse these, as a trace is untrusted. Of 3,000 real descriptions with one
 * small fault each, its 1.7.1 crashed on 5 and leaked on 154; with their print formats taken off,
 * on 1 and 180. It also takes 30 us for each description, against 5 us.
 */
#pragma once

#include "base/arena.h"
#include "base/cursor.h"
#include "base/map.h"
#include "read/info/dialect.h"

#define TRACEPOINT_MOST_FIELDS 1024

enum tracepoint_place {
	PLACE_FIXED,
	PLACE_TO_END,	/* an array of no stated size: the rest of the record */
	PLACE_DATA_LOC, /* a word gives the length and the offset from the record's start */
	PLACE_REL_LOC,	/* the same, from the word's end */
};

struct tracepoint_field {
	const char *name;
	enum tracepoint_place place;
	uint32_t offset_bytes, size_bytes;
	uint32_t element_bytes; /* 1, 2, 4 or 8 */
	bool is_array, is_text, is_signed, is_pointer;
};

struct tracepoint_format {
	const char *name;
	uint32_t id;
	const char *text; /* the whole description */
};

/* A zeroed set is empty. Descriptions are only indexed: most are never used. */
struct tracepoint_formats {
	struct arena arena;
	VEC(struct tracepoint_format) list;
	struct map by_id;
	bool big_endian;
	uint32_t long_bytes; /* the kernel's */
	uint32_t page_size_bytes;
};

void tracepoint_formats_deinit(struct tracepoint_formats *formats);
const struct tracepoint_format *tracepoint_formats_find(const struct tracepoint_formats *formats,
							uint32_t id);

/* Takes from the descriptions the GFP names and the encoding of states. */
void tracepoint_formats_describe(const struct tracepoint_formats *formats, struct dialect *dialect);

/* Parses the `field:` lines of a description into the arena. */
struct tracepoint_field *tracepoint_parse_fields(const char *text, uint32_t long_bytes,
						 struct arena *arena, size_t *ret_count);

/*
 * The parts of "tracing data", in the order in which perf.data and trace.dat 6 have them.
 * The preamble sets the cursor's byte order and gives the version string.
 */
struct error *tracing_data_preamble(struct tracepoint_formats *formats, struct cursor *in,
				    const char **ret_version);
struct error *tracing_data_headers(struct tracepoint_formats *formats, struct cursor *in);
/* ftrace's own events, or those of one subsystem. */
struct error *tracing_data_format_list(struct tracepoint_formats *formats, struct cursor *in);
struct error *tracing_data_subsystems(struct tracepoint_formats *formats, struct cursor *in);
/* All the above. */
struct error *tracing_data_read(struct tracepoint_formats *formats, struct cursor *in);
