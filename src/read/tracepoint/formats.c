#include "read/tracepoint/formats.h"

#include <ctype.h>
#include <inttypes.h>

#include "base/bytes.h"
#include "base/text.h"
#include "read/tracepoint/flag_names.h"

void tracepoint_formats_deinit(struct tracepoint_formats *formats)
{
	arena_deinit(&formats->arena);
	VEC_FREE(&formats->list);
	map_deinit(&formats->by_id);
}

/* A description without a name or an id is ignored. */
static void add_format(struct tracepoint_formats *formats, const void *text, size_t size_bytes)
{
	const char *copy = arena_copy(&formats->arena, text, size_bytes);
	const char *name = text_after(copy, "name: "), *id = strstr(copy, "\nID: ");

	if (!name || !id)
		return;

	struct tracepoint_format format = { arena_copy(&formats->arena, name, strcspn(name, "\n")),
					    (uint32_t)strtoul(id + 5, NULL, 10), copy };
	map_set(&formats->by_id, format.id, 0, (uint32_t)formats->list.count);
	VEC_PUSH(&formats->list, format);
}

const struct tracepoint_format *tracepoint_formats_find(const struct tracepoint_formats *formats,
							uint32_t id)
{
	uint32_t found = map_get(&formats->by_id, id, 0);

	return found == MAP_MISSING ? NULL : &formats->list.items[found];
}

void tracepoint_formats_describe(const struct tracepoint_formats *formats, struct dialect *dialect)
{
	VEC_FOR_EACH(format, &formats->list) {
		if (text_equal(format->name, "mm_page_alloc") && !dialect->gfp_names.count)
			flag_names_parse(format->text, &dialect->gfp_names);
		/* Only raw states have a wake-kill bit. */
		if (text_equal(format->name, "sched_switch") &&
		    (strstr(format->text, "{ 128, \"K\" }") ||
		     strstr(format->text, "{ 128, \"W\" }")))
			dialect->state_encoding = STATES_AS_RAW;
	}
}

static uint32_t number_after(const char *line, const char *label, uint32_t otherwise)
{
	const char *found = strstr(line, label);
	unsigned long number = found ? strtoul(found + strlen(label), NULL, 10) : otherwise;

	return (uint32_t)MIN(number, UINT16_MAX);
}

/* Array bounds can be symbolic, so the size of an element has to come from its type. */
static uint32_t type_size_bytes(const char *type, uint32_t long_bytes)
{
	if (strstr(type, "64") || strstr(type, "long long"))
		return 8;
	if (strstr(type, "long") || strchr(type, '*') || strstr(type, "size_t"))
		return long_bytes;
	if (strstr(type, "short") || strstr(type, "16"))
		return 2;
	return strstr(type, "32") || strstr(type, "int ") || strstr(type, "int[") ? 4 : 1;
}

static bool is_integer_size(uint64_t size_bytes)
{
	return size_bytes == 1 || size_bytes == 2 || size_bytes == 4 || size_bytes == 8;
}

static void classify_field(struct tracepoint_field *field, const char *type, const char *bounds,
			   uint32_t long_bytes)
{
	uint64_t count = bounds ? strtoul(bounds, NULL, 10) : 0;

	if (text_after(type, "__data_loc "))
		field->place = PLACE_DATA_LOC;
	else if (text_after(type, "__rel_loc "))
		field->place = PLACE_REL_LOC;
	else if (!field->size_bytes)
		field->place = PLACE_TO_END;

	field->is_array =
		bounds || field->place != PLACE_FIXED || !is_integer_size(field->size_bytes);
	field->is_pointer = strchr(type, '*');
	field->is_text = field->is_array && strstr(type, "char") && !field->is_pointer &&
			 !strstr(type, "unsigned char");
	if (!field->is_array)
		field->element_bytes = field->size_bytes;
	else if (count && field->size_bytes % count == 0 &&
		 is_integer_size(field->size_bytes / count))
		field->element_bytes = (uint32_t)(field->size_bytes / count);
	else
		field->element_bytes = type_size_bytes(type, long_bytes);
}

/* "DECLARATION; offset:N; size:N; signed:N;" */
static bool parse_field(char *line, uint32_t long_bytes, struct tracepoint_field *ret,
			struct arena *arena)
{
	char *end = strchr(line, ';'), *bounds = NULL;

	if (!end || !strstr(end, "offset:") || !strstr(end, "size:"))
		return false;
	*ret = (struct tracepoint_field){ .offset_bytes = number_after(end, "offset:", 0),
					  .size_bytes = number_after(end, "size:", 0) };

	uint32_t is_signed = number_after(end, "signed:", 2);
	*end = '\0';
	if (end > line && end[-1] == ']' && strrchr(line, '[')) {
		end = strrchr(line, '[');
		bounds = end + 1;
	}

	char *name = end;
	while (name > line && (isalnum((unsigned char)name[-1]) || name[-1] == '_'))
		name--;
	if (name == end || name == line)
		return false;
	ret->name = arena_copy(arena, name, (size_t)(end - name));
	*name = '\0';

	const char *type = line + strspn(line, " ");
	classify_field(ret, type, bounds, long_bytes);
	/* The oldest kernels do not say. */
	ret->is_signed = is_signed == 2 ? text_after(type, "int ") || text_after(type, "long ") ||
						  text_after(type, "pid_t ")
					: is_signed;
	return true;
}

struct tracepoint_field *tracepoint_parse_fields(const char *text, uint32_t long_bytes,
						 struct arena *arena, size_t *ret_count)
{
	CLEANUP(freep) char *copy = memory_copy_text(text);
	VEC(struct tracepoint_field) fields = { 0 };

	for (char *rest = copy; rest && fields.count < TRACEPOINT_MOST_FIELDS;) {
		char *line = strsep(&rest, "\n");
		struct tracepoint_field field;

		line += strspn(line, " \t");
		if (text_after(line, "print fmt:"))
			break;
		if (text_after(line, "field") && strchr(line, ':') &&
		    parse_field(strchr(line, ':') + 1, long_bytes, &field, arena))
			VEC_PUSH(&fields, field);
	}

	struct tracepoint_field *kept = ARENA_COPY_VEC(arena, &fields);
	*ret_count = fields.count;
	VEC_FREE(&fields);
	return kept;
}

struct error *tracing_data_preamble(struct tracepoint_formats *formats, struct cursor *in,
				    const char **ret_version)
{
	static const char magic[] = "\x17\x08\x44tracing";
	uint64_t offset = in->file_offset;
	const uint8_t *found = cursor_bytes(in, sizeof(magic) - 1);

	if (!found || memcmp(found, magic, sizeof(magic) - 1) != 0)
		return error_new("byte %" PRIu64 ": the event formats lack their magic number",
				 offset);
	*ret_version = cursor_text(in);
	formats->big_endian = cursor_u8(in);
	in->swap = formats->big_endian != HOST_IS_BIG_ENDIAN;
	formats->long_bytes = cursor_u8(in) == 4 ? 4 : 8;
	formats->page_size_bytes = cursor_u32(in);
	return cursor_check(in, "the header of the event formats");
}

struct error *tracing_data_headers(struct tracepoint_formats *formats, struct cursor *in)
{
	cursor_text(in); /* "header_page" */
	struct cursor page = cursor_take(in, cursor_u64(in));
	cursor_text(in); /* "header_event" */
	cursor_bytes(in, cursor_u64(in));
	TRY(cursor_check(in, "the description of ring-buffer pages"));

	/* The preamble's size of a long is user space's; this field's is the kernel's. */
	size_t count;
	const struct tracepoint_field *fields =
		tracepoint_parse_fields(arena_copy(&formats->arena, page.at, page.left_bytes),
					formats->long_bytes, &formats->arena, &count);
	for (size_t i = 0; i < count; i++)
		if (text_equal(fields[i].name, "commit"))
			formats->long_bytes = fields[i].size_bytes == 4 ? 4 : 8;
	return NULL;
}

struct error *tracing_data_format_list(struct tracepoint_formats *formats, struct cursor *in)
{
	for (uint32_t left = cursor_u32(in); left && !in->overrun; left--) {
		struct cursor text = cursor_take(in, cursor_u64(in));

		add_format(formats, text.at, text.left_bytes);
	}
	return cursor_check(in, "a list of event formats");
}

struct error *tracing_data_subsystems(struct tracepoint_formats *formats, struct cursor *in)
{
	for (uint32_t left = cursor_u32(in); left; left--) {
		cursor_text(in);
		TRY(tracing_data_format_list(formats, in));
	}
	return cursor_check(in, "the list of subsystems");
}

struct error *tracing_data_read(struct tracepoint_formats *formats, struct cursor *in)
{
	const char *version;

	TRY(tracing_data_preamble(formats, in, &version));
	TRY(tracing_data_headers(formats, in));
	TRY(tracing_data_format_list(formats, in));
	return tracing_data_subsystems(formats, in);
}
