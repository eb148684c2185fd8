#include "read/text/pairs.h"

#include "base/text.h"

#define MOST_NAME_BYTES 64
#define MOST_LISTED_NAMES 65536

struct pair {
	struct slice name, value;
};

static size_t name_length(struct slice text, const char *mark)
{
	const char *at = text.at;

	if (at == text.end || is_digit(*at) || *at == '-')
		return 0;
	while (at < text.end && at - text.at < MOST_NAME_BYTES &&
	       (is_word_character(*at) || *at == '-'))
		at++;
	return slice_starts_with((struct slice){ at, text.end }, mark) ? (size_t)(at - text.at) : 0;
}

/* Where the next name starts, or the end. */
static const char *find_name(struct slice text, const char *mark, bool may_be_first)
{
	for (const char *at = text.at; at < text.end; at++)
		if ((at == text.at ? may_be_first : at[-1] == ' ') &&
		    name_length((struct slice){ at, text.end }, mark))
			return at;
	return text.end;
}

/* `text` is at a name, and moves to the next. */
static struct pair take_pair(struct slice *text, const char *mark)
{
	struct pair pair = { .name = { text->at, text->at + name_length(*text, mark) } };

	pair.value = (struct slice){ pair.name.end + strlen(mark), text->end };
	text->at = pair.value.end = find_name(pair.value, mark, false);
	if (text->at < text->end) {
		pair.value.end--;
		pair.value.end -= slice_ends_with(pair.value, ",");
	}
	return pair;
}

bool pairs_start(struct slice text)
{
	return name_length(text, "=");
}

/* A number may be followed by a unit or a comment, as in "9 [action=RCU]". */
static bool starts_with_number(struct slice *value, bool is_hex, uint64_t *ret)
{
	struct slice rest = *value;

	if (!(is_hex ? scan_hex(&rest, ret) : scan_integer(&rest, ret)) ||
	    (rest.at < rest.end && *rest.at != ' '))
		return false;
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

/* Adds one or two fields. The kernel's own copy of a path follows its address, in quotes. */
static size_t learn_value(struct pattern_field *field, struct slice value, bool is_call,
			  struct arena *arena)
{
	uint64_t number;

	field->conversion = is_call ? 0 : conversion_by_name(field->name);
	if (field->conversion == CONVERT_TEXT && text_equal(field->name, "cmd") &&
	    starts_with_number(&value, false, &number) && value.at == value.end)
		field->conversion = CONVERT_INTEGER;
	if (field->conversion)
		return 1;
	if (!starts_with_number(&value, is_call, &number)) {
		field->conversion = CONVERT_TEXT;
		return 1;
	}
	field->conversion = is_call ? CONVERT_HEX : CONVERT_INTEGER;
	if (value.at == value.end)
		return 1;

	field[1] = (struct pattern_field){ NULL, CONVERT_TEXT, { value.at, value.at + 1 } };
	if (is_call && slice_starts_with(value, " \"")) {
		CLEANUP(freep) char *name = memory_format("__%s_val", field->name);

		field[1].name = arena_copy_text(arena, name);
		field[1].conversion = CONVERT_QUOTED;
	}
	return 2;
}

struct pattern pairs_learn(struct slice text, bool is_call, struct arena *arena)
{
	struct pattern_field fields[PATTERN_MOST_FIELDS + 1] = { 0 };
	const char *mark = is_call && !pairs_start(text) ? ": " : "=";
	const char *fixed = text.at;
	size_t count = 0;

	text.at = find_name(text, mark, true);
	if (text.at > fixed) {
		fields[count++] = (struct pattern_field){ NULL, CONVERT_TEXT, { fixed, fixed } };
		fixed = text.at < text.end ? text.at - 1 : text.at;
	}
	while (text.at < text.end && count + 3 <= PATTERN_MOST_FIELDS) {
		struct pair pair = take_pair(&text, mark);

		fields[count].name = arena_copy(arena, pair.name.at, slice_length(pair.name));
		fields[count].before = (struct slice){ fixed, pair.value.at };
		count += learn_value(&fields[count], pair.value, *mark == ':', arena);
		fixed = pair.value.end;
	}
	if (text.at < text.end)
		fields[count++] = (struct pattern_field){ NULL, CONVERT_TEXT, { fixed, text.at } };
	fields[count].before = (struct slice){ fixed, fixed };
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
	while (pairs_start(text) && names->entries.count < MOST_LISTED_NAMES) {
		struct pair pair = take_pair(&text, "=");
		const char *name = interned_text(
			names, intern_bytes(names, pair.name.at, slice_length(pair.name)));
		struct slice rest = pair.value;
		uint64_t number;
		enum conversion special = conversion_by_name(name);

		if ((!special || special == CONVERT_FRAME) &&
		    starts_with_number(&rest, false, &number) &&
		    (rest.at == rest.end || slice_starts_with(rest, " [")))
			pairs_list_number(name, pair.value, number, into);
		else
			value_add_text(into, name, pair.value.at, slice_length(pair.value));
	}
	if (text.at < text.end)
		value_add_text(into, "text", text.at, slice_length(text));
}
