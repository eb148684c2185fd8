/*
 * How one class of events in a trace becomes the records of read/event.h.
 *
 * A reader gives read/binding/vocabulary.h the class's fields and gets slots: "put field 3 here".
 * For each event it then calls binding_begin(), sets the time and whatever else its container says
 * about the CPU and task, stores the slots, and calls binding_commit().
 */
#pragma once

#include "read/reader.h"

/* An event being decoded. It overlays the free end of the chunk, so nothing is copied. */
struct draft {
	struct event event;
	arena_ref comm, stack; /* also for a reader to set, with binding.has_extra */
	uint32_t cpu, common_flags;
	arena_ref scratch[2];
	uint64_t arguments[6];
	uint64_t counters[MOST_COUNTERS];
};

enum slot_type {
	SLOT_32,
	SLOT_64,
	SLOT_SIGNED_64, /* extend the sign, whatever the trace declares */
	SLOT_TEXT,	/* an arena_ref from chunk_add_text() */
	SLOT_ARRAY,	/* an arena_ref from chunk_add_array() */
};

struct slot {
	uint32_t field;	 /* index among the field_views */
	uint16_t offset; /* in struct draft */
	uint8_t type;
	uint8_t element; /* for an integer slot of a FIELD_ARRAY; skip it if there are fewer */
};

#define MOST_SLOTS (MOST_COUNTERS + 24)

struct binding;
typedef void binding_finisher(const struct binding *binding, struct draft *draft,
			      struct chunk *chunk);

/* Adjusts a new binding to the class's stem: what the * in its rule's name matched. */
typedef void binding_preparer(struct binding *binding, const char *stem);

struct binding {
	struct event blank;
	binding_finisher *finish; /* converts units and encodings */
	bool wanted;
	bool has_epilogue; /* any of the next five */
	bool has_cpu_field, has_flags_field, has_extra, has_counters, wants_name;
	bool keeps_empty_extra; /* the reader may add a stack after the commit */
	bool wants_fields;
	uint64_t fields_from_ns;
	const struct class_picker *picker; /* if only the fields that it wants are needed */
	uint64_t failed_frame;		   /* all ones, at the width of the field */
	const char *name;
	const char *stem; /* for `finish`: a part of the name */
	size_t stem_bytes;
	const struct trace_info *info;
	size_t slot_count;
	struct slot slots[MOST_SLOTS];
};

/* For a reader that sets draft.comm or draft.stack itself. */
static inline void binding_expect_extra(struct binding *binding)
{
	binding->has_extra = binding->has_epilogue = binding->keeps_empty_extra = true;
}

ALWAYS_INLINE void draft_clear_parts(struct draft *draft)
{
	draft->comm = draft->stack = draft->scratch[0] = draft->scratch[1] = 0;
}

ALWAYS_INLINE struct draft *binding_begin(const struct binding *binding, struct chunk *chunk)
{
	struct draft *draft = (struct draft *)&chunk->events[chunk->count];

	draft->event = binding->blank;
	draft_clear_parts(draft);
	return draft;
}

/* For SLOT_64 and SLOT_SIGNED_64 `wide` is set; the other slots hold 32 bits. */
ALWAYS_INLINE void draft_store(struct draft *draft, unsigned offset, bool wide, uint64_t value)
{
	if (wide)
		*(uint64_t *)(void *)((char *)draft + offset) = value;
	else
		*(uint32_t *)(void *)((char *)draft + offset) = (uint32_t)value;
}

static inline bool slot_is_wide(const struct slot *slot)
{
	return slot->type == SLOT_64 || slot->type == SLOT_SIGNED_64;
}

void binding_epilogue(const struct binding *binding, struct draft *draft, struct chunk *chunk,
		      const struct buffer *fields);

/* `fields` is read only with wants_fields: two VALUE_STRUCTs, context and payload, or empty. */
ALWAYS_INLINE void binding_commit(const struct binding *binding, struct draft *draft,
				  struct chunk *chunk, const struct buffer *fields)
{
	if (binding->finish)
		binding->finish(binding, draft, chunk);
	if (binding->has_epilogue)
		binding_epilogue(binding, draft, chunk, fields);
	chunk->count++;
}
