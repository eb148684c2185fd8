#include "read/text/stack.h"

#define MOST_FRAMES 1024

void text_stack_end(struct text_stack *stack, struct chunk *chunk)
{
	arena_ref ref;

	if (stack->frames.count) {
		memcpy(chunk_add_array(chunk, stack->frames.count, &ref), stack->frames.items,
		       stack->frames.count * sizeof(uint64_t));
		((struct event_extra *)(void *)(chunk->arena.data + stack->owner))->stack = ref;
	}
	stack->frames.count = stack->owner = 0;
}

void text_stack_take_frame(struct text_stack *stack, struct text_symbols *symbols,
			   struct slice line, struct chunk *chunk)
{
	uint64_t address;

	/* perf makes these up from debugging information. */
	if (slice_ends_with(line, " (inlined)"))
		return;
	if (stack->frames.count < MOST_FRAMES && text_symbols_scan_frame(symbols, line, &address))
		VEC_PUSH(&stack->frames, address);
	else
		text_stack_end(stack, chunk);
}
