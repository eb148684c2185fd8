#include "read/text/pairs.h"

#include "base/text.h"
#include "read/text/arguments.h"

#define MOST_NAME_BYTES 64
#define MOST_LISTED_NAMES 65536

struct pair {
	struct slice name, value;
};

static size_t name_length(struct slice text)
{
	const char *at = text.at;

	if (at == text.end || is_digit(*at) || *at == '-')
		return 0;
	while (at < text.end && at - text.at < MOST_NAME_BYTES &&
	       (is_word_character(*at) || *at == '-'))
		at++;
	return at < text.end && *at == '=' ? (size_t)(at - text.at) : 0;
}

/* Where the next name that has this prefix starts, or the end. */
static const char *find_name(struct slice text, const char *prefix, bool may_be_first)
{
	for (const char *at = text.at; at < text.end; at++) {
		struct slice rest = { at, text.end };

		if ((at == text.at ? may_be_first : at[-1] == ' ') &&
		    slice_starts_with(rest, prefix) && name_length(rest))
			return at;
	}
	return text.end;
}

/* The kernel's copies of what a system call's pointers point to are the call's last fields. */
static bool is_copy(struct slice name)
{
	return slice_starts_with(name, "__") && slice_ends_with(name, "_val");
}

/* `text` is at a name, and moves to the next. */
static struct pair take_pair(struct slice *text)
{
	struct pair pair = { .name = { text->at, text->at + name_length(*text) } };

	pair.value = (struct slice){ pair.name.end + 1, text->end };
	text->at = pair.value.end = find_name(pair.value, is_copy(pair.name) ? "__" : "", false);
	if (text->at < text->end) {
		pair.value.end--;
		slice_drop(&pair.value, ",");
	}
	return pair;
}

bool pairs_start(struct slice text)
{
	return name_length(text);
}

/* A number may be followed by a unit or a comment, as in "9 [action=RCU]". */
static bool starts_with_number(struct slice *value, uint64_t *ret)
{
	struct slice rest = *value;

	if (!scan_integer(&rest, ret) || (rest.at < rest.end && *rest.at != ' '))
		return false;
	if (slice_starts_with(*value, "0x"))
		skip_decimal_copy(&rest);
	*value = rest;
	return true;
}

static enum conversion conversion_by_name(const char *name)
{
	static const struct {
		const char *names;
		enum conversion conversion;
	} special[] = {
		{ "ptr clone_flags", CONVERT_HEX }, { "page skbaddr", CONVERT_WORD },
		{ "pfn", CONVERT_FRAME },	    { "gfp_flags", CONVERT_GFP },
		{ "call_site", CONVERT_CODE },	    { "name filename rwbs cmd", CONVERT_TEXT },
		{ "comm", CONVERT_COMM },
	};

	for (size_t i = 0; i < ARRAY_SIZE(special); i++)
		if (text_in_words(name, special[i].names))
			return special[i].conversion;
	return 0;
}

/* Adds one or two fields. */
static size_t learn_value(struct pattern_field *field, struct pair pair, bool is_call)
{
	struct slice value = pair.value;
	uint64_t number;
	bool is_number = !is_copy(pair.name) && starts_with_number(&value, &number);

	field->conversion = is_call ? 0 : conversion_by_name(field->name);
	if (is_number && value.at == value.end && text_equal(field->name, "cmd"))
		field->conversion = CONVERT_INTEGER;
	if (field->conversion)
		return 1;
	field->conversion = is_number ? CONVERT_INTEGER : CONVERT_TEXT;
	/* ftrace's fields option cannot read a path in user space, and prints where it was. */
	if (is_call && !is_copy(pair.name) && slice_starts_with(value, "(0x"))
		field->name = NULL;
	if (!is_number || value.at == value.end)
		return 1;
	field[1] = (struct pattern_field){ NULL, CONVERT_TEXT, { value.at, value.at + 1 } };
	return 2;
}

static size_t learn_pairs(struct slice text, bool is_call, struct pattern_field *fields,
			  struct arena *arena)
{
	const char *fixed = text.at;
	size_t count = 0;

	text.at = find_name(text, "", true);
	if (text.at > fixed) {
		fields[count++] = (struct pattern_field){ NULL, CONVERT_TEXT, { fixed, fixed } };
		fixed = text.at < text.end ? text.at - 1 : text.at;
	}
	while (text.at < text.end && count + 3 <= PATTERN_MOST_FIELDS) {
		struct pair pair = take_pair(&text);

		fields[count].name = arena_copy(arena, pair.name.at, slice_length(pair.name));
		fields[count].before = (struct slice){ fixed, pair.value.at };
		count += learn_value(&fields[count], pair, is_call);
		fixed = pair.value.end;
	}
	if (text.at < text.end)
		fields[count++] = (struct pattern_field){ NULL, CONVERT_TEXT, { fixed, text.at } };
	return count;
}

/* Takes "name: ", with the type that ftrace's verbose option puts before it. */
static bool take_argument_name(struct slice *text, struct slice *ret)
{
	struct slice rest = *text, name = { rest.at, rest.at };

	for (; rest.at < rest.end && (is_word_character(*rest.at) || strchr(" *", *rest.at));
	     name.end = ++rest.at)
		if (!is_word_character(*rest.at))
			name.at = rest.at + 1;
	if (name.at == name.end || !slice_accept(&rest, ": "))
		return false;
	*text = rest;
	*ret = name;
	return true;
}

/* The kernel does not escape a path, so it ends where the next argument can be read. */
static const char *end_of_path(struct slice text)
{
	struct slice name;
	uint64_t number;

	while ((text.at = slice_find(text, "\", "))) {
		const char *end = ++text.at;

		text.at += strlen(", ");
		if (take_argument_name(&text, &name) && scan_hex(&text, &number))
			return end;
	}
	return text.end;
}

/* The kernel's own copy of a path follows its address, in quotes. */
static size_t learn_arguments(struct slice text, struct pattern_field *fields, struct arena *arena)
{
	struct slice before = { text.at, text.at }, name;
	size_t count = 0;
	uint64_t number;

	while (count + 3 <= PATTERN_MOST_FIELDS && take_argument_name(&text, &name)) {
		const char *copy = arena_copy(arena, name.at, slice_length(name));

		before.end = text.at;
		if (!arguments_scan_number(&text, &number))
			break;
		fields[count++] = (struct pattern_field){ copy, CONVERT_ARGUMENT, before };
		if (slice_starts_with(text, " \"")) {
			CLEANUP(freep) char *path = memory_format("__%s_val", copy);

			fields[count++] = (struct pattern_field){ arena_copy_text(arena, path),
								  CONVERT_QUOTED,
								  { text.at, text.at + 1 } };
			text.at = end_of_path(text);
		}
		before.at = text.at;
		slice_accept(&text, ", ");
	}
	return count;
}

struct pattern pairs_learn(struct slice text, bool is_call, struct arena *arena)
{
	struct pattern_field fields[PATTERN_MOST_FIELDS + 1] = { 0 };
	size_t count = is_call && !pairs_start(text) ? learn_arguments(text, fields, arena)
						     : learn_pairs(text, is_call, fields, arena);

	fields[count].before = slice_of("");
	for (size_t i = 0; i <= count; i++) {
		size_t length = slice_length(fields[i].before);
		const char *copy = arena_copy(arena, fields[i].before.at, length);

		fields[i].before = (struct slice){ copy, copy + length };
	}
	return (struct pattern){ arena_copy(arena, fields, (count + 1) * sizeof(*fields)), count };
}

void pairs_list_number(const char *name, struct slice text, uint64_t number, struct buffer *into)
{
	enum value_type type = slice_starts_with(text, "-") ? VALUE_SIGNED : VALUE_UNSIGNED;

	value_add(into, name, slice_starts_with(text, "0x") ? VALUE_HEX : type, number);
}

void pairs_list(struct slice text, struct intern_pool *names, struct buffer *into)
{
	slice_skip_spaces(&text);
	slice_trim_end(&text);
	while (pairs_start(text) && names->entries.count < MOST_LISTED_NAMES) {
		struct pair pair = take_pair(&text);
		const char *name = interned_text(
			names, intern_bytes(names, pair.name.at, slice_length(pair.name)));
		struct slice rest = pair.value;
		uint64_t number;
		enum conversion special = conversion_by_name(name);

		if ((!special || special == CONVERT_FRAME) && starts_with_number(&rest, &number) &&
		    (rest.at == rest.end || slice_starts_with(rest, " [")))
			pairs_list_number(name, pair.value, number, into);
		else
			value_add_text(into, name, pair.value.at, slice_length(pair.value));
	}
	if (text.at < text.end)
		value_add_text(into, "text", text.at, slice_length(text));
}
