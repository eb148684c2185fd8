/*
 * Text often names kernel functions and leaves their addresses out. Each such name gets a stand-in
 * address, and the trace gets a symbol table that turns those back into names.
 */
#pragma once

#include "base/buffer.h"
#include "base/intern.h"
#include "read/text/scan.h"

struct text_symbols {
	bool is_collecting;
	bool has_stand_ins;
	struct intern_pool functions; /* only while collecting */
};

void text_symbols_deinit(struct text_symbols *symbols);

/* Takes an address, or "function+0x1b/0x40 [module]" with any of the last three parts left out. */
bool text_symbols_scan(struct text_symbols *symbols, struct slice *text, uint64_t *ret);

/* Whether the line is one frame of a stack, as perf script, ftrace or trace-cmd prints it. */
ALWAYS_INLINE bool is_frame_line(struct slice line)
{
	if (slice_accept(&line, "\t") && slice_length(line) > 16 &&
	    hex_digit_value(line.at[15]) < 16 && line.at[16] == ' ')
		return true;
	return slice_starts_with(line, " => ") || slice_starts_with(line, "=> ");
}

/* False for a frame in user space. */
bool text_symbols_scan_frame(struct text_symbols *symbols, struct slice line, uint64_t *ret);

/* Appends what was collected, in the form of /proc/kallsyms. */
void text_symbols_write(const struct text_symbols *symbols, struct buffer *into);
