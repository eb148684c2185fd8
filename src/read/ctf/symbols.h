/* The fields compiled so far, as a tree, and how a later field's reference finds one of them. */
#pragma once

#include "read/ctf/metadata.h"

struct ctf_symbol {
	const struct ctf_member *member; /* NULL for a scope or an array's element */
	const struct ctf_type *type;
	int32_t parent, last_child, older_sibling; /* -1 is none */
	uint32_t load;				   /* of an integer: would fill its register */
	uint32_t in_register;
};

struct ctf_symbols {
	VEC(struct ctf_symbol) list;
	int32_t scopes[CTF_SCOPE_COUNT]; /* each one's symbol plus one */
	uint32_t register_count;
	const char *clock; /* the first that an integer is mapped to */
};

void ctf_symbols_deinit(struct ctf_symbols *symbols);

/* In CTF 2 a path can lead into a variant, and so to an integer in each of its options. */
struct ctf_matches {
	VEC(int32_t) symbols;
	bool in_event_header;
	uint64_t symbols_tried;
};

void ctf_matches_deinit(struct ctf_matches *matches);

/* `parent` is the symbol that holds the referring field, in `scope`. */
void ctf_symbols_find(const struct ctf_symbols *symbols, const struct ctf_reference *reference,
		      enum ctf_scope scope, int32_t parent, struct ctf_matches *into);

static inline const char *ctf_without_underscore(const char *name)
{
	return name + (name[0] == '_');
}
