/*
 * What a CTF trace's metadata declares, apart from the language it is written in. Types are
 * shared and never changed once built; references between fields are resolved by the compiler.
 */
#pragma once

#include "base/arena.h"
#include "base/buffer.h"
#include "base/error.h"
#include "base/vec.h"

#define CTF_MOST_DEPTH 64
#define CTF_MOST_ALIGN_BITS (1u << 20)
#define CTF_MOST_CLOCKS 256
#define CTF_MOST_ENV_ENTRIES 256
#define CTF_MOST_METADATA_BYTES (64 * MIB)

/* In the order in which they appear in a stream. */
enum ctf_scope {
	CTF_PACKET_HEADER,
	CTF_PACKET_CONTEXT,
	CTF_EVENT_HEADER,
	CTF_STREAM_CONTEXT,
	CTF_EVENT_CONTEXT,
	CTF_PAYLOAD,
	CTF_SCOPE_COUNT,
	CTF_RELATIVE = CTF_SCOPE_COUNT,
};

/* Fields that steer decoding. */
enum ctf_role {
	CTF_NO_ROLE,
	CTF_MAGIC,
	CTF_STREAM_CLASS,
	CTF_STREAM_INSTANCE,
	CTF_PACKET_BITS,
	CTF_CONTENT_BITS,
	CTF_PACKET_BEGIN,
	CTF_PACKET_END,
	CTF_PACKET_NUMBER,
	CTF_DISCARDED,
	CTF_CPU,
	CTF_EVENT_CLASS,
	CTF_TIMESTAMP,
	CTF_ROLE_COUNT
};

enum ctf_type_kind {
	CTF_INTEGER, /* also an enumeration */
	CTF_REAL,
	CTF_STRING,
	CTF_STRUCT,
	CTF_VARIANT,
	CTF_ARRAY, /* a sequence if it has a reference */
};

enum ctf_byte_order {
	CTF_TRACE_ORDER,
	CTF_LITTLE_ENDIAN,
	CTF_BIG_ENDIAN,
};

/* The earlier field that holds a sequence's length or selects a variant's option. */
struct ctf_reference {
	enum ctf_scope origin;
	const char *const *path;
	size_t length;

	/* CTF 2 passes through arrays and variants, and says where a relative path starts. */
	bool names_only_structs;
	size_t outer_levels;
};

/* Both ends are included, and are two's complement if the integer is signed. */
struct ctf_range {
	uint64_t low, high;
	const char *label;
};

struct ctf_member {
	const char *name;	/* as references spell it */
	const char *shown_name; /* TSDL drops one leading underscore */
	const struct ctf_type *type;

	/* What selects this option of a variant. Without any, the tag's label of this name does. */
	const struct ctf_range *ranges;
	size_t range_count;
};

struct ctf_type {
	enum ctf_type_kind kind;
	uint32_t align_bits;
	uint32_t depth;

	uint32_t size_bits; /* integers and reals: 1 to 64 */
	enum ctf_byte_order byte_order;
	bool is_signed, is_hex, is_character;
	bool has_variable_length; /* LEB128 */
	uint32_t roles;		  /* a bit for each that CTF 2 states; TSDL goes by names */
	const char *clock;
	const struct ctf_range *labels;
	size_t label_count;

	const struct ctf_member *members;
	size_t member_count;

	const struct ctf_type *element;
	uint64_t length;
	const struct ctf_reference *reference;
};

struct ctf_clock {
	const char *name, *uuid;
	uint64_t frequency_hz;
	int64_t offset_seconds, offset_cycles;
};

struct ctf_stream_class {
	uint64_t id;
	const struct ctf_type *packet_context, *event_header, *event_context;
	const char *clock; /* if the metadata states it; TSDL maps integers to a clock */
};

struct ctf_event_class {
	const char *name;
	uint64_t id, stream_id;
	const struct ctf_type *context, *payload;
};

struct ctf_env_entry {
	const char *name, *value;
};

struct ctf_metadata {
	struct arena arena;
	size_t text_bytes;
	bool big_endian;
	bool states_roles;
	bool is_cut; /* its last declaration was incomplete, and is left out */
	const char *uuid;
	const struct ctf_type *packet_header;
	VEC(struct ctf_env_entry) env;
	VEC(struct ctf_clock) clocks;
	VEC(struct ctf_stream_class) streams;
	VEC(struct ctf_event_class) events;
};

void ctf_metadata_deinit(struct ctf_metadata *metadata);

/* Clocks and the environment are searched for each stream and event, so they must be few. */
struct error *ctf_metadata_check_lists(const struct ctf_metadata *metadata);

/* "" if there is no such entry. Numbers are in decimal. */
const char *ctf_env(const struct ctf_metadata *metadata, const char *name);

static inline bool ctf_type_is_fixed_number(const struct ctf_type *type)
{
	return type->kind == CTF_REAL || (type->kind == CTF_INTEGER && !type->has_variable_length);
}

static inline bool ctf_type_is_text(const struct ctf_type *type)
{
	const struct ctf_type *element = type->kind == CTF_ARRAY ? type->element : NULL;

	return type->kind == CTF_STRING || (element && element->is_character &&
					    element->size_bits == 8 && element->align_bits == 8);
}
