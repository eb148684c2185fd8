#include "analysis/period/search.h"

/* Bounds the alternatives that multiplying out a && (b || c) can give. */
#define MOST_ALTERNATIVES 32

struct datum operand_value(const struct operand *operand, const struct term_context *context)
{
	if (operand->origin == FROM_LITERAL)
		return operand->literal;
	if (operand->origin == FROM_EVENT)
		return context->view ? event_view_get(context->view, operand->property)
				     : datum_text(NULL);

	const struct instance *keeper =
		operand->origin == FROM_BEGIN ? context->instance : context->parent;
	return keeper ? keeper->kept[operand->kept_at] : datum_text(NULL);
}

static bool comparison_holds(const struct term *term, const struct term_context *context)
{
	struct datum left = operand_value(&term->left, context);
	struct datum right = operand_value(&term->right, context);

	/* Against a string, an enumeration is its label. */
	if (term->right.literal.kind == DATUM_TEXT && left.text)
		left.kind = DATUM_TEXT;
	return datum_relates(&left, term->relation, &right);
}

bool term_holds(const struct term *term, const struct term_context *context)
{
	switch (term->kind) {
	case TERM_COMPARE:
		return comparison_holds(term, context);
	case TERM_NOT:
		return !term_holds(term->parts[0], context);
	case TERM_ALL:
	case TERM_ANY:
		for (size_t i = 0; i < term->part_count; i++)
			if (term_holds(term->parts[i], context) == (term->kind == TERM_ANY))
				return term->kind == TERM_ANY;
		return term->kind == TERM_ALL;
	default:
		return term->kind == TERM_TRUE;
	}
}

static bool concerns_instance(const struct term *term)
{
	return term->origins & (FROM_BEGIN | FROM_PARENT);
}

static void list_alternatives(struct arena *arena, const struct term *term, size_t *budget,
			      term_list *into)
{
	CLEANUP(term_list_deinit) term_list parts = { 0 };
	const struct term *choice = NULL;

	if (term->kind == TERM_ANY && concerns_instance(term)) {
		for (size_t i = 0; i < term->part_count; i++)
			list_alternatives(arena, term->parts[i], budget, into);
		return;
	}
	for (size_t i = 0; term->kind == TERM_ALL && i < term->part_count; i++) {
		const struct term *part = term->parts[i];

		if (!choice && part->kind == TERM_ANY && concerns_instance(part) &&
		    part->part_count <= *budget)
			choice = part;
		else
			VEC_PUSH(&parts, part);
	}
	if (!choice) {
		if (term->kind != TERM_FALSE)
			VEC_PUSH(into, term);
		return;
	}
	*budget -= choice->part_count;
	for (size_t i = 0; i < choice->part_count; i++) {
		VEC_PUSH(&parts, choice->parts[i]);
		list_alternatives(arena, term_join(arena, TERM_ALL, &parts), budget, into);
		parts.count--;
	}
}

static void add_to_key(const struct search *search, const struct term *term,
		       struct alternative *alternative, struct index_key *key)
{
	if (term->kind != TERM_COMPARE || term->relation != IS_EQUAL ||
	    !(term->origins & FROM_EVENT) || key->count == MOST_KEY_PARTS)
		return;

	bool event_is_left = term->left.origin == FROM_EVENT;
	const struct operand *kept = event_is_left ? &term->right : &term->left;
	alternative->key[key->count] = (event_is_left ? &term->left : &term->right)->property;
	key->parts[key->count++] =
		(struct key_part){ kept->origin == FROM_PARENT && !search->finds_parents,
				   kept->kept_at };
}

static void compile_alternative(struct arena *arena, const struct search *search, struct pool *pool,
				const struct term *term, struct alternative *ret)
{
	CLEANUP(term_list_deinit) term_list of_event = { 0 };
	CLEANUP(term_list_deinit) term_list of_instance = { 0 };
	struct index_key key = { 0 };

	for (size_t i = 0; i < (term->kind == TERM_ALL ? term->part_count : 1); i++) {
		const struct term *part = term->kind == TERM_ALL ? term->parts[i] : term;

		if (concerns_instance(part)) {
			VEC_PUSH(&of_instance, part);
			add_to_key(search, part, ret, &key);
		} else {
			VEC_PUSH(&of_event, part);
		}
	}
	ret->of_event = term_join(arena, TERM_ALL, &of_event);
	ret->of_instance = term_join(arena, TERM_ALL, &of_instance);
	ret->index = pool_index(pool, &key);
}

struct search search_compile(struct arena *arena, const struct term *term, struct pool *pool,
			     bool finds_parents)
{
	CLEANUP(term_list_deinit) term_list terms = { 0 };
	struct search search = { pool, finds_parents };
	size_t budget = MOST_ALTERNATIVES;

	list_alternatives(arena, term, &budget, &terms);
	search.alternatives = arena_alloc(arena, terms.count * sizeof(*search.alternatives));
	VEC_FOR_EACH(each, &terms)
		compile_alternative(arena, &search, pool, *each,
				    &search.alternatives[search.alternative_count++]);
	return search;
}

static void run_alternative(const struct search *search, const struct alternative *alternative,
			    const struct event_view *view, instance_vec *found)
{
	const struct pool_index *index = alternative->index;
	struct term_context context = { view };
	uint64_t hash = 0;

	if (!term_holds(alternative->of_event, &context))
		return;
	for (uint32_t i = 0; i < index->key.count; i++) {
		struct datum datum = event_view_get(view, alternative->key[i]);

		if (!datum.kind)
			return;
		hash = datum_hash(&datum, hash);
	}
	for (uint32_t slot = pool_index_first(index, hash); slot != NO_SLOT;
	     slot = pool_index_next(index, slot)) {
		struct instance *instance = search->pool->slots.items[slot];

		context.instance = instance;
		context.parent = search->finds_parents ? instance : instance->parent;
		if (term_holds(alternative->of_instance, &context))
			VEC_PUSH(found, instance);
	}
}

void search_run(const struct search *search, const struct event_view *view, instance_vec *found)
{
	size_t distinct = 1;

	found->count = 0;
	for (size_t i = 0; i < search->alternative_count; i++)
		run_alternative(search, &search->alternatives[i], view, found);
	if (found->count < 2)
		return;
	instance_vec_sort(found);
	for (size_t i = 1; i < found->count; i++)
		if (found->items[i] != found->items[distinct - 1])
			found->items[distinct++] = found->items[i];
	found->count = distinct;
}
