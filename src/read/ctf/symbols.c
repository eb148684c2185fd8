#include "read/ctf/symbols.h"

#include "base/text.h"

void ctf_symbols_deinit(struct ctf_symbols *symbols)
{
	VEC_FREE(&symbols->list);
}

void ctf_matches_deinit(struct ctf_matches *matches)
{
	VEC_FREE(&matches->symbols);
}

/* Writers differ on whether a reference repeats a name's leading underscore. */
static int32_t find_child(const struct ctf_symbols *symbols, int32_t parent, const char *name,
			  struct ctf_matches *matches)
{
	int32_t close_match = -1;

	for (int32_t at = symbols->list.items[parent].last_child; at >= 0;
	     at = symbols->list.items[at].older_sibling) {
		const struct ctf_member *member = symbols->list.items[at].member;

		matches->symbols_tried++;
		if (member && text_equal(member->name, name))
			return at;
		if (member && text_equal(member->shown_name, ctf_without_underscore(name)))
			close_match = at;
	}
	return close_match;
}

static void follow_path(const struct ctf_symbols *symbols, int32_t from,
			const struct ctf_reference *reference, size_t step,
			struct ctf_matches *into)
{
	if (from < 0)
		return;
	into->symbols_tried++;

	const struct ctf_symbol *symbol = &symbols->list.items[from];
	enum ctf_type_kind kind = symbol->type->kind;
	if (reference->names_only_structs && (kind == CTF_VARIANT || kind == CTF_ARRAY)) {
		for (int32_t at = symbol->last_child; at >= 0;
		     at = symbols->list.items[at].older_sibling)
			follow_path(symbols, at, reference, step, into);
	} else if (step < reference->length) {
		follow_path(symbols, find_child(symbols, from, reference->path[step], into),
			    reference, step + 1, into);
	} else if (kind == CTF_INTEGER) {
		VEC_PUSH(&into->symbols, from);
	}
}

static int32_t enclosing_struct(const struct ctf_symbols *symbols, int32_t from,
				size_t outer_levels)
{
	for (; from >= 0; from = symbols->list.items[from].parent)
		if (symbols->list.items[from].type->kind == CTF_STRUCT && !outer_levels--)
			break;
	return from;
}

void ctf_symbols_find(const struct ctf_symbols *symbols, const struct ctf_reference *reference,
		      enum ctf_scope scope, int32_t parent, struct ctf_matches *into)
{
	bool is_relative = reference->origin == CTF_RELATIVE;

	if (is_relative && reference->names_only_structs) {
		follow_path(symbols, enclosing_struct(symbols, parent, reference->outer_levels),
			    reference, 0, into);
		return;
	}
	/* TSDL tries a relative path from each enclosing field, then from each earlier scope. */
	for (int32_t from = parent; is_relative && !into->symbols.count && from >= 0;
	     from = symbols->list.items[from].parent)
		follow_path(symbols, from, reference, 0, into);
	for (int at = (int)scope; !into->symbols.count && at >= 0; at--) {
		if (is_relative || (int)reference->origin == at)
			follow_path(symbols, symbols->scopes[at] - 1, reference, 0, into);
		into->in_event_header = into->symbols.count && at == CTF_EVENT_HEADER;
	}
}
