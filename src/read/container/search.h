/* Finds the trace that a directory holds, at any depth, and the symbols that came with it. */
#pragma once

#include "base/error.h"
#include "base/vec.h"

/* Of the files in a directory, only those of the best rank count: the others are likely reports. */
enum find_rank {
	FIND_NOTHING,
	FIND_ARCHIVE,
	FIND_TEXT_TRACE,
	FIND_OLD_TRACE, /* perf renames the previous recording to perf.data.old */
	FIND_TRACE,
};

struct finds {
	text_list ctf_directories; /* together they are one trace, of the best rank */
	text_list files;
	enum find_rank rank;
	text_list boot_directories; /* those with the logs of a boot archive */
};

void finds_deinit(struct finds *finds);

typedef enum find_rank file_ranker(const uint8_t *head, size_t size_bytes);

/* Stops at the second trace of the best rank. */
struct error *search_directory(const char *path, file_ranker *rank_of, size_t head_bytes,
			       struct finds *into);

/* Looks in `trace` and in each directory above it up to `top`. NULL if there is none. */
char *search_kallsyms(const char *trace, const char *top, bool also_beside_top);
