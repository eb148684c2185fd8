/* The frames of one stack, gathered from the lines that follow its event. */
#pragma once

#include "read/reader.h"
#include "read/text/symbols.h"

struct text_stack {
	arena_ref owner; /* an event_extra in the current chunk; 0 while no stack is wanted */
	VEC(uint64_t) frames;
};

/* A line that is no frame ends the stack. */
void text_stack_take_frame(struct text_stack *stack, struct text_symbols *symbols,
			   struct slice line, struct chunk *chunk);
/* Gives the frames to the owner. */
void text_stack_end(struct text_stack *stack, struct chunk *chunk);
