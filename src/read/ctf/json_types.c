/* The field classes of CTF 2. */
#include "base/text.h"
#include "read/ctf/json_parser.h"

typedef struct error *type_reader(struct json_parser *parser, json_object *class, const char *kind,
				  struct ctf_type *type);

static const struct ctf_type byte_type = { CTF_INTEGER, .align_bits = 8, .size_bits = 8 };
static const struct ctf_type character_type = { CTF_INTEGER, .align_bits = 8, .size_bits = 8,
						.is_character = true };
static const struct ctf_type empty_type = { CTF_STRUCT, .align_bits = 1 };

json_object *ctf_json_get(struct json_parser *parser, json_object *object, const char *key,
			  json_type type)
{
	json_object *value = json_object_object_get(object, key);

	if (!value || json_object_is_type(value, type))
		return value;
	parser->mistyped = parser->mistyped ?: key;
	return NULL;
}

static const char *borrow_text(struct json_parser *parser, json_object *object, const char *key,
			       const char *otherwise)
{
	return json_object_get_string(ctf_json_get(parser, object, key, json_type_string))
		       ?: otherwise;
}

const char *ctf_json_text(struct json_parser *parser, json_object *object, const char *key,
			  const char *otherwise)
{
	const char *text = borrow_text(parser, object, key, NULL);

	return text ? arena_copy_text(&parser->metadata->arena, text) : otherwise;
}

static uint64_t number_of(const json_object *value)
{
	int64_t as_signed = json_object_get_int64(value);

	return as_signed < 0 ? (uint64_t)as_signed : json_object_get_uint64(value);
}

uint64_t ctf_json_number(struct json_parser *parser, json_object *object, const char *key,
			 uint64_t otherwise)
{
	const json_object *value = ctf_json_get(parser, object, key, json_type_int);

	return value ? number_of(value) : otherwise;
}

static struct error *read_alignment(struct json_parser *parser, json_object *class, const char *key,
				    struct ctf_type *type)
{
	uint64_t bits = ctf_json_number(parser, class, key, 1);

	if (!bits || bits & (bits - 1) || bits > CTF_MOST_ALIGN_BITS)
		return error_new("an alignment must be a power of two up to %u bits",
				 CTF_MOST_ALIGN_BITS);
	type->align_bits = MAX(type->align_bits, (uint32_t)bits);
	return NULL;
}

static void read_integer_meaning(struct json_parser *parser, json_object *class, const char *kind,
				 struct ctf_type *type)
{
	static const char *const names[CTF_ROLE_COUNT] = {
		[CTF_MAGIC] = "packet-magic-number",
		[CTF_STREAM_CLASS] = "data-stream-class-id",
		[CTF_STREAM_INSTANCE] = "data-stream-id",
		[CTF_PACKET_BITS] = "packet-total-length",
		[CTF_CONTENT_BITS] = "packet-content-length",
		[CTF_PACKET_BEGIN] = "default-clock-timestamp",
		[CTF_PACKET_END] = "packet-end-default-clock-timestamp",
		[CTF_PACKET_NUMBER] = "packet-sequence-number",
		[CTF_DISCARDED] = "discarded-event-record-counter-snapshot",
		[CTF_EVENT_CLASS] = "event-record-class-id",
		[CTF_TIMESTAMP] = "default-clock-timestamp",
	};
	json_object *roles = ctf_json_get(parser, class, "roles", json_type_array);

	type->is_signed = strstr(kind, "-signed-");
	type->is_hex = ctf_json_number(parser, class, "preferred-display-base", 10) == 16;
	for (size_t i = 0; i < ctf_json_count(roles); i++) {
		const char *stated = json_object_get_string(json_object_array_get_idx(roles, i));

		for (enum ctf_role role = CTF_MAGIC; stated && role < CTF_ROLE_COUNT; role++)
			if (names[role] && text_equal(names[role], stated))
				type->roles |= 1u << role;
	}
	if (type->roles & 1u << CTF_MAGIC)
		parser->metadata->big_endian = type->byte_order == CTF_BIG_ENDIAN;
}

static struct error *read_fixed_number(struct json_parser *parser, json_object *class,
				       const char *kind, struct ctf_type *type)
{
	uint64_t size_bits = ctf_json_number(parser, class, "length", 0);
	const char *order = borrow_text(parser, class, "byte-order", "");
	bool big_endian = text_equal(order, "big-endian");
	const char *usual_bits = big_endian ? "last-to-first" : "first-to-last";

	type->kind = strstr(kind, "floating") ? CTF_REAL : CTF_INTEGER;
	if (type->kind == CTF_REAL && size_bits != 32 && size_bits != 64)
		return error_new("only floating-point numbers of 32 or 64 bits are supported");
	if (!size_bits || size_bits > 64)
		return error_new("an integer's length must be from 1 to 64 bits");
	if (!big_endian && !text_equal(order, "little-endian"))
		return error_new("byte-order must be big-endian or little-endian");
	if (!text_equal(borrow_text(parser, class, "bit-order", usual_bits), usual_bits))
		return error_new("a reversed bit-order is not supported");
	type->size_bits = (uint32_t)size_bits;
	type->byte_order = big_endian ? CTF_BIG_ENDIAN : CTF_LITTLE_ENDIAN;
	read_integer_meaning(parser, class, kind, type);
	return read_alignment(parser, class, "alignment", type);
}

static struct error *read_variable_integer(struct json_parser *parser, json_object *class,
					   const char *kind, struct ctf_type *type)
{
	*type = (struct ctf_type){ CTF_INTEGER, .align_bits = 8, .size_bits = 64,
				   .has_variable_length = true };
	read_integer_meaning(parser, class, kind, type);
	return NULL;
}

static bool is_utf8(struct json_parser *parser, json_object *class)
{
	return text_equal(borrow_text(parser, class, "encoding", "utf-8"), "utf-8");
}

static struct error *read_string(struct json_parser *parser, json_object *class, const char *kind,
				 struct ctf_type *type)
{
	*type = (struct ctf_type){ CTF_STRING, .align_bits = 8 };
	return is_utf8(parser, class) ? NULL : error_new("only UTF-8 is supported in a %s", kind);
}

static struct error *read_location(struct json_parser *parser, json_object *class, const char *key,
				   struct ctf_type *type)
{
	static const char *const origins[CTF_SCOPE_COUNT] = {
		"packet-header",
		"packet-context",
		"event-record-header",
		"event-record-common-context",
		"event-record-specific-context",
		"event-record-payload",
	};
	struct arena *arena = &parser->metadata->arena;
	json_object *location = ctf_json_get(parser, class, key, json_type_object);
	json_object *steps = ctf_json_get(parser, location, "path", json_type_array);
	const char *origin = borrow_text(parser, location, "origin", "");
	const char **path = arena_alloc(arena, ctf_json_count(steps) * sizeof(*path));
	struct ctf_reference *reference = ARENA_NEW(arena, struct ctf_reference);

	while (reference->origin < CTF_SCOPE_COUNT &&
	       !text_equal(origin, origins[reference->origin]))
		reference->origin++;
	/* A null leads to the enclosing structure. */
	for (size_t i = 0; i < ctf_json_count(steps); i++) {
		const char *name = json_object_get_string(json_object_array_get_idx(steps, i));

		if (name)
			path[reference->length++] = arena_copy_text(arena, name);
		else if (reference->length)
			reference->length--;
		else
			reference->outer_levels++;
	}
	if (!reference->length ||
	    (*origin && (reference->origin == CTF_RELATIVE || reference->outer_levels)))
		return error_new("%s is missing or leads to no field", key);
	reference->path = path;
	reference->names_only_structs = true;
	type->reference = reference;
	return NULL;
}

/* Also strings and BLOBs that have a length. Text in a wider encoding is shown as its bytes. */
static struct error *read_array(struct json_parser *parser, json_object *class, const char *kind,
				struct ctf_type *type)
{
	type->kind = CTF_ARRAY;
	if (strstr(kind, "array"))
		TRY(ctf_json_type(parser, class, "element-field-class", &type->element));
	else if (strstr(kind, "string") && is_utf8(parser, class))
		type->element = &character_type;
	else
		type->element = &byte_type;
	type->depth = type->element->depth + 1;
	type->align_bits = type->element->align_bits;
	TRY(read_alignment(parser, class, "minimum-alignment", type));
	if (text_after(kind, "dynamic"))
		return read_location(parser, class, "length-field-location", type);
	type->length = ctf_json_number(parser, class, "length", UINT64_MAX);
	return type->length > INT64_MAX ? error_new("a %s needs a length", kind) : NULL;
}

static struct error *read_ranges(struct json_parser *parser, json_object *object,
				 struct ctf_member *member)
{
	json_object *pairs = ctf_json_get(parser, object, "selector-field-ranges", json_type_array);
	size_t count = ctf_json_count(pairs);
	struct ctf_range *ranges = arena_alloc(&parser->metadata->arena, count * sizeof(*ranges));

	for (size_t i = 0; i < count; i++) {
		const json_object *pair = json_object_array_get_idx(pairs, i);

		if (ctf_json_count(pair) != 2)
			return error_new("a range must be two integers");
		ranges[i].low = number_of(json_object_array_get_idx(pair, 0));
		ranges[i].high = number_of(json_object_array_get_idx(pair, 1));
	}
	member->ranges = ranges;
	member->range_count = count;
	return NULL;
}

static struct error *read_compound(struct json_parser *parser, json_object *class, const char *kind,
				   struct ctf_type *type)
{
	bool is_variant = text_equal(kind, "variant");
	json_object *list = ctf_json_get(parser, class, is_variant ? "options" : "member-classes",
					 json_type_array);
	struct arena *arena = &parser->metadata->arena;
	struct ctf_member *members = arena_alloc(arena, ctf_json_count(list) * sizeof(*members));

	*type = (struct ctf_type){ is_variant ? CTF_VARIANT : CTF_STRUCT, .align_bits = 1,
				   .members = members, .member_count = ctf_json_count(list) };
	for (size_t i = 0; i < type->member_count; i++) {
		json_object *item = json_object_array_get_idx(list, i);
		struct ctf_member *member = &members[i];

		member->name = member->shown_name = ctf_json_text(parser, item, "name", "value");
		TRY(ctf_json_type(parser, item, "field-class", &member->type));
		type->depth = MAX(type->depth, member->type->depth + 1);
		if (is_variant)
			TRY(read_ranges(parser, item, member));
		else
			type->align_bits = MAX(type->align_bits, member->type->align_bits);
	}
	return is_variant ? read_location(parser, class, "selector-field-location", type)
			  : read_alignment(parser, class, "minimum-alignment", type);
}

/* A variant whose second option is empty. Without ranges, the selector is a boolean. */
static struct error *read_optional(struct json_parser *parser, json_object *class, const char *kind,
				   struct ctf_type *type)
{
	static const struct ctf_range is_true = { 1, UINT64_MAX }, otherwise = { 0, UINT64_MAX };
	struct ctf_member options[] = { { "value", "value" },
					{ "none", "none", &empty_type, &otherwise, 1 } };

	TRY(ctf_json_type(parser, class, "field-class", &options[0].type));
	TRY(read_ranges(parser, class, &options[0]));
	if (!options[0].range_count) {
		options[0].ranges = &is_true;
		options[0].range_count = 1;
	}
	*type = (struct ctf_type){
		CTF_VARIANT,
		.align_bits = 1,
		.depth = options[0].type->depth + 1,
		.members = arena_copy(&parser->metadata->arena, options, sizeof(options)),
		.member_count = ARRAY_SIZE(options),
	};
	return read_location(parser, class, "selector-field-location", type);
}

static const struct {
	const char *kinds;
	type_reader *read;
} type_readers[] = {
	{ "fixed-length-unsigned-integer fixed-length-signed-integer fixed-length-boolean "
	  "fixed-length-bit-array fixed-length-bit-map fixed-length-floating-point-number",
	  read_fixed_number },
	{ "structure variant", read_compound },
	{ "null-terminated-string", read_string },
	{ "static-length-array static-length-string static-length-blob "
	  "dynamic-length-array dynamic-length-string dynamic-length-blob",
	  read_array },
	{ "variable-length-unsigned-integer variable-length-signed-integer",
	  read_variable_integer },
	{ "optional", read_optional },
};

struct error *ctf_json_type(struct json_parser *parser, json_object *object, const char *key,
			    const struct ctf_type **ret)
{
	json_object *class = json_object_object_get(object, key);

	if (!class)
		return error_new("%s is missing", key);
	if (json_object_is_type(class, json_type_string)) {
		const char *name = json_object_get_string(class);

		*ret = *VEC_REACH(&parser->alias_by_name, intern_text(&parser->alias_names, name));
		return *ret ? NULL : error_new("the field class '%.60s' is not declared", name);
	}

	const char *kind = borrow_text(parser, class, "type", "");
	for (size_t i = 0; i < ARRAY_SIZE(type_readers); i++) {
		if (!text_in_words(kind, type_readers[i].kinds))
			continue;

		struct ctf_type *type = ARENA_NEW(&parser->metadata->arena, struct ctf_type);
		TRY(type_readers[i].read(parser, class, kind, type));
		if (type->depth > CTF_MOST_DEPTH)
			return error_new("types nest deeper than the limit of %d", CTF_MOST_DEPTH);
		*ret = type;
		return NULL;
	}
	return error_new("'%.60s' is no type of field class", kind);
}
