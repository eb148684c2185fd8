/* The top level of CTF 2 metadata: the preamble, and the classes of traces, streams and events. */
#include "base/buffer.h"
#include "base/text.h"
#include "read/ctf/json.h"
#include "read/ctf/json_parser.h"

/* A parsed fragment takes up to some hundred times its size. */
#define MOST_FRAGMENT_BYTES (2 * MIB)
/* A structure is three levels of JSON: its class, the list of members, and one member. */
#define MOST_JSON_DEPTH (3 * CTF_MOST_DEPTH + 16)

static struct error *read_scope(struct json_parser *parser, json_object *fragment, const char *key,
				const struct ctf_type **ret)
{
	if (!json_object_object_get(fragment, key))
		return NULL;
	TRY(ctf_json_type(parser, fragment, key, ret));
	return (*ret)->kind == CTF_STRUCT ? NULL : error_new("%s must be a structure", key);
}

static struct error *read_preamble(struct json_parser *parser, json_object *fragment)
{
	CLEANUP(buffer_deinit) struct buffer text = { 0 };
	json_object *uuid = ctf_json_get(parser, fragment, "uuid", json_type_array);
	json_object *extensions = ctf_json_get(parser, fragment, "extensions", json_type_object);

	if (ctf_json_number(parser, fragment, "version", 0) != 2)
		return error_new("only CTF 1.8 and 2 are supported");
	/* An extension can change what any byte means. */
	if (extensions && json_object_object_length(extensions))
		return error_new("the trace needs an extension of CTF 2, and none is supported");
	for (size_t i = 0; i < ctf_json_count(uuid); i++)
		buffer_format(&text, "%s%02x", i >= 4 && i <= 10 && i % 2 == 0 ? "-" : "",
			      json_object_get_int(json_object_array_get_idx(uuid, i)) & 0xff);
	if (text.size)
		parser->metadata->uuid = arena_copy(&parser->metadata->arena, text.data, text.size);
	return NULL;
}

static struct error *read_alias(struct json_parser *parser, json_object *fragment)
{
	intern_id name =
		intern_text(&parser->alias_names, ctf_json_text(parser, fragment, "name", ""));
	const struct ctf_type *type = NULL;

	TRY(ctf_json_type(parser, fragment, "field-class", &type));
	*VEC_REACH(&parser->alias_by_name, name) = type;
	return NULL;
}

static struct error *read_trace(struct json_parser *parser, json_object *fragment)
{
	struct ctf_metadata *metadata = parser->metadata;
	json_object *env = ctf_json_get(parser, fragment, "environment", json_type_object);

	metadata->uuid = metadata->uuid ?: ctf_json_text(parser, fragment, "uid", NULL);
	if (env) {
		json_object_object_foreach(env, name, value)
		{
			struct ctf_env_entry *entry = VEC_ADD(&metadata->env);

			entry->name = arena_copy_text(&metadata->arena, name);
			entry->value = arena_copy_text(&metadata->arena,
						       json_object_get_string(value) ?: "");
		}
	}
	return read_scope(parser, fragment, "packet-header-field-class", &metadata->packet_header);
}

static struct error *read_clock(struct json_parser *parser, json_object *fragment)
{
	json_object *offset =
		ctf_json_get(parser, fragment, "offset-from-origin", json_type_object);
	struct ctf_clock clock = {
		.name = ctf_json_text(parser, fragment, "id", ""),
		.uuid = ctf_json_text(parser, fragment, "uid", NULL),
		.frequency_hz = ctf_json_number(parser, fragment, "frequency", 0),
		.offset_seconds = (int64_t)ctf_json_number(parser, offset, "seconds", 0),
		.offset_cycles = (int64_t)ctf_json_number(parser, offset, "cycles", 0),
	};

	if (!clock.frequency_hz)
		return error_new("a clock's frequency cannot be 0");
	VEC_PUSH(&parser->metadata->clocks, clock);
	return NULL;
}

static struct error *read_stream(struct json_parser *parser, json_object *fragment)
{
	struct ctf_stream_class *stream = VEC_ADD(&parser->metadata->streams);

	stream->id = ctf_json_number(parser, fragment, "id", 0);
	stream->clock = ctf_json_text(parser, fragment, "default-clock-class-id", NULL);
	TRY(read_scope(parser, fragment, "packet-context-field-class", &stream->packet_context));
	TRY(read_scope(parser, fragment, "event-record-header-field-class", &stream->event_header));
	return read_scope(parser, fragment, "event-record-common-context-field-class",
			  &stream->event_context);
}

static struct error *read_event(struct json_parser *parser, json_object *fragment)
{
	struct ctf_event_class *event = VEC_ADD(&parser->metadata->events);

	event->name = ctf_json_text(parser, fragment, "name", "");
	event->id = ctf_json_number(parser, fragment, "id", 0);
	event->stream_id = ctf_json_number(parser, fragment, "data-stream-class-id", 0);
	TRY(read_scope(parser, fragment, "specific-context-field-class", &event->context));
	return read_scope(parser, fragment, "payload-field-class", &event->payload);
}

static const struct {
	const char *type;
	struct error *(*read)(struct json_parser *parser, json_object *fragment);
} fragment_readers[] = {
	{ "preamble", read_preamble },	      { "field-class-alias", read_alias },
	{ "trace-class", read_trace },	      { "clock-class", read_clock },
	{ "data-stream-class", read_stream }, { "event-record-class", read_event },
};

static struct error *read_fragment(struct json_parser *parser, json_object *fragment, bool is_first)
{
	const char *type = ctf_json_text(parser, fragment, "type", "");

	if (is_first != text_equal(type, "preamble"))
		return error_new("the first fragment, and no other, must be the preamble");
	for (size_t i = 0; i < ARRAY_SIZE(fragment_readers); i++) {
		if (!text_equal(type, fragment_readers[i].type))
			continue;

		struct error *error = fragment_readers[i].read(parser, fragment);
		if (!parser->mistyped)
			return error;
		error_free(error);
		return error_new("the value of '%s' is of the wrong type", parser->mistyped);
	}
	return error_new("'%.60s' is no type of fragment", type);
}

static struct error *parse_fragment(struct json_parser *parser, const char *text, size_t size_bytes,
				    bool is_first, bool is_last)
{
	if (size_bytes > MOST_FRAGMENT_BYTES)
		return error_new("a fragment is larger than the limit of %zu MiB",
				 MOST_FRAGMENT_BYTES / MIB);

	json_tokener *tokener = json_tokener_new_ex(MOST_JSON_DEPTH);
	if (!tokener)
		return error_new("no memory to parse it");

	json_object *fragment = json_tokener_parse_ex(tokener, text, (int)size_bytes);
	enum json_tokener_error fault = json_tokener_get_error(tokener);
	struct error *error = NULL;
	if (fault == json_tokener_success)
		error = read_fragment(parser, fragment, is_first);
	else if (fault == json_tokener_continue && is_last && parser->metadata->events.count)
		parser->metadata->is_cut = true;
	else if (fault == json_tokener_error_depth)
		error = error_new("types nest deeper than the limit of %d", CTF_MOST_DEPTH);
	else
		error = error_new("not JSON: %s", fault == json_tokener_continue
							  ? "it ends too early"
							  : json_tokener_error_desc(fault));
	json_object_put(fragment);
	json_tokener_free(tokener);
	return error;
}

static void parser_deinit(struct json_parser *parser)
{
	intern_pool_deinit(&parser->alias_names);
	VEC_FREE(&parser->alias_by_name);
}

struct error *ctf_json_parse(const char *text, size_t size_bytes, struct ctf_metadata *into)
{
	CLEANUP(parser_deinit) struct json_parser parser = { into };
	const char *end = text + size_bytes;
	size_t count = 0;

	into->states_roles = true;
	for (const char *at = text, *next; at < end; at = next) {
		at++;
		next = memchr(at, CTF_RECORD_SEPARATOR, (size_t)(end - at)) ?: end;
		if (at + strspn(at, " \t\r\n") >= next)
			continue;
		TRY(error_wrap(
			parse_fragment(&parser, at, (size_t)(next - at), !count, next == end),
			"fragment %zu", count + 1));
		count++;
	}
	if (!count)
		return error_new("the metadata is empty");
	if (!into->streams.count)
		VEC_ADD(&into->streams);
	return NULL;
}
