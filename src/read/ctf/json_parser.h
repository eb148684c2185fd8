/* Shared by the two halves of the CTF 2 parser. An absent property has its default value. */
#pragma once

#include <json.h>

#include "base/intern.h"
#include "read/ctf/metadata.h"

struct json_parser {
	struct ctf_metadata *metadata;
	struct intern_pool alias_names;
	VEC(const struct ctf_type *) alias_by_name;
	const char *mistyped; /* the first property whose value is of the wrong kind */
};

/* NULL if it is absent or not of this type. */
json_object *ctf_json_get(struct json_parser *parser, json_object *object, const char *key,
			  json_type type);
/* A copy in the metadata's arena. */
const char *ctf_json_text(struct json_parser *parser, json_object *object, const char *key,
			  const char *otherwise);
/* A negative number is given in two's complement. */
uint64_t ctf_json_number(struct json_parser *parser, json_object *object, const char *key,
			 uint64_t otherwise);

/* The field class under `key`, which must be there. */
struct error *ctf_json_type(struct json_parser *parser, json_object *object, const char *key,
			    const struct ctf_type **ret);

static inline size_t ctf_json_count(const json_object *array)
{
	return json_object_is_type(array, json_type_array) ? json_object_array_length(array) : 0;
}
