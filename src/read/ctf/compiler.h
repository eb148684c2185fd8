/* Compiles the scopes of a CTF stream into programs. */
#pragma once

#include "read/ctf/program.h"

/* A field that a later one may refer to. */
struct ctf_symbol {
	const struct ctf_member *member; /* NULL for a scope or an array's element */
	const struct ctf_type *type;
	int32_t parent, last_child, older_sibling; /* -1 is none */
	uint32_t load;				   /* of an integer: would fill its register */
	uint32_t in_register;
};

/* The fields of the scopes compiled so far. */
struct ctf_symbols {
	VEC(struct ctf_symbol) list;
	int32_t scopes[CTF_SCOPE_COUNT]; /* each one's symbol plus one */
	uint32_t register_count;
	const char *clock; /* the first that an integer is mapped to */
};

void ctf_symbols_deinit(struct ctf_symbols *symbols);

struct ctf_compile_job {
	const struct ctf_metadata *metadata;
	struct arena *arena;				/* holds the program */
	const struct ctf_type *scopes[CTF_SCOPE_COUNT]; /* those to compile; the rest are NULL */

	/* For an event's scopes. Slots number the members of all three, in order. */
	const struct binding *binding;
};

/*
 * Adds the scopes' fields to `symbols`. All integers of packet scopes and event headers get a
 * register, since events that refer to them are compiled later.
 */
struct error *ctf_compile(const struct ctf_compile_job *job, struct ctf_symbols *symbols,
			  struct ctf_program *ret, bool *ret_uses_event_header);
