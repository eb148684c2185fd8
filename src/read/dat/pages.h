/*
 * Goes through one stream's ring-buffer pages, unpacking them and finding their records.
 *
 * This is the hot path, and a page is untrusted: libtraceevent's kbuffer (1.7.1) accepts one that
 * claims more data than it holds, and reads past its end.
 */
#pragma once

#include "read/dat/file.h"

/* Followed by at least LOAD_SLACK_BYTES that may be read. */
struct dat_record {
	const uint8_t *bytes;
	uint32_t size_bytes;
	uint16_t type;
	uint64_t time_ns;
};

enum dat_page_state {
	DAT_PAGE_GOOD,
	DAT_PAGE_DAMAGED, /* it was skipped, or a whole block of pages was */
	DAT_PAGE_CUT,	  /* the file ends before the stream does */
	DAT_PAGE_NONE,	  /* the stream has ended */
};

struct dat_page {
	enum dat_page_state state;
	const char *fault; /* of a damaged page */
	uint64_t offset;   /* in the file, of the page or of its block */
	bool follows_loss;
	uint64_t lost_events; /* 0 if the page had no room for their number */
	const struct dat_record *begin, *end;
};

struct dat_pages {
	const struct dat_file *file;
	const struct dat_instance *instance;
	uint64_t offset, end; /* what is still unread */
	size_t read_bytes;    /* at a time, of pages that are not compressed */
	bool is_cut;
	uint64_t wasted_bytes; /* of blocks that could not be unpacked */

	struct buffer packed, block;
	uint64_t block_offset;
	size_t at, block_end; /* past block_end may lie the start of the next page */

	uint64_t ticks; /* of the last good page's last record */
	struct dat_record *records;
};

void dat_pages_init(struct dat_pages *pages, const struct dat_file *file,
		    const struct dat_stream *stream, size_t read_bytes);
void dat_pages_deinit(struct dat_pages *pages);

/* The records hold until the next call. */
struct error *dat_pages_next(struct dat_pages *pages, struct dat_page *ret);
