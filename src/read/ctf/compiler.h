/* Compiles the scopes of a CTF stream into programs. */
#pragma once

#include "read/ctf/program.h"
#include "read/ctf/symbols.h"

struct ctf_compile_job {
	const struct ctf_metadata *metadata;
	struct arena *arena;				/* holds the program */
	uint32_t *spent;				/* see ctf_spend() */
	const struct ctf_type *scopes[CTF_SCOPE_COUNT]; /* those to compile; the rest are NULL */

	/* For an event's scopes. Slots number the members of all three, in order. */
	const struct binding *binding;
};

/*
 * Named types let a short text declare any number of fields, and compiling costs time and memory
 * for each. Adds `fields` to *spent, and fails if that is more than the text could justify.
 */
struct error *ctf_spend(const struct ctf_metadata *metadata, uint64_t fields, uint32_t *spent);

/*
 * Adds the scopes' fields to `symbols`. All integers of packet scopes and event headers get a
 * register, since events that refer to them are compiled later.
 */
struct error *ctf_compile(const struct ctf_compile_job *job, struct ctf_symbols *symbols,
			  struct ctf_program *ret, bool *ret_uses_event_header);
