#include "output/escape.h"

#include <utf8proc.h>

#include "base/utf8.h"

#define ELLIPSIS "..."
#define ELLIPSIS_WIDTH 3

/* Also controls, line separators, and marks that change the direction of text. */
static bool is_unprintable(uint32_t code)
{
	return code == UTF8_INVALID || code < ' ' || (code >= 0x7f && code <= 0x9f) ||
	       code == 0x61c || code == 0x200e || code == 0x200f ||
	       (code >= 0x2028 && code <= 0x202e) || (code >= 0x2066 && code <= 0x2069);
}

static bool respell_for_terminal(struct buffer *into, struct character character)
{
	return is_unprintable(character.code) && respell_in_hex(into, character);
}

void add_printable(struct buffer *into, const char *text)
{
	add_respelled(into, text, respell_for_terminal);
}

static bool respell_for_json(struct buffer *into, struct character character)
{
	if (character.code == '"' || character.code == '\\')
		buffer_add_char(into, '\\');
	if (!is_unprintable(character.code))
		return false;
	buffer_format(into, "\\u%04x", character.code == UTF8_INVALID ? 0xfffd : character.code);
	return true;
}

void add_json_string(struct buffer *into, const char *text)
{
	buffer_add_char(into, '"');
	add_respelled(into, text, respell_for_json);
	buffer_add_char(into, '"');
}

static bool replace_invalid(struct buffer *into, struct character character)
{
	if (character.code == UTF8_INVALID)
		buffer_add_text(into, "\ufffd");
	return character.code == UTF8_INVALID;
}

void add_valid_utf8(struct buffer *into, const char *text)
{
	add_respelled(into, text, replace_invalid);
}

static bool respell_for_csv(struct buffer *into, struct character character)
{
	if (character.code == '"')
		buffer_add_char(into, '"');
	return respell_for_terminal(into, character);
}

void add_csv_field(struct buffer *into, const char *text)
{
	char first = text[strspn(text, " ")];
	bool quoted = !*text || strpbrk(text, "\",;");

	if (quoted)
		buffer_add_char(into, '"');
	if (first && strchr("=+-@", first))
		buffer_add_char(into, '\'');
	add_respelled(into, text, respell_for_csv);
	if (quoted)
		buffer_add_char(into, '"');
}

void add_markup_text(struct buffer *into, const char *text)
{
	for (; *text; text++) {
		if (strchr("<>&\"'\n\t", *text))
			buffer_format(into, "&#%d;", *text);
		else
			buffer_add_char(into, *text);
	}
}

/*
 * Without a "<", no name can end the element. XML, in which the page may lie, cannot hold U+FFFE
 * and U+FFFF. All three can only be in JSON's strings.
 */
void add_data_element(struct buffer *into, const char *id, const char *json)
{
	buffer_format(into, "<script type=\"application/json\" id=\"%s\">", id);
	while (*json) {
		size_t plain_bytes = strcspn(json, "<\xef");

		buffer_add(into, json, plain_bytes);
		json += plain_bytes;
		if (*json)
			buffer_format(into, "\\u%04x", next_character(&json).code);
	}
	buffer_add_text(into, "</script>\n");
}

ALWAYS_INLINE size_t next_width(const char **text)
{
	if (LIKELY(**text >= ' ' && **text <= '~')) {
		++*text;
		return 1;
	}

	uint32_t code = next_character(text).code;

	return code == UTF8_INVALID ? 1 : (size_t)utf8proc_charwidth((utf8proc_int32_t)code);
}

size_t text_width(const char *text)
{
	size_t width = 0;

	while (*text)
		width += next_width(&text);
	return width;
}

void add_start_of(struct buffer *into, const char *text, size_t width)
{
	size_t used = 0, room = width - MIN(width, ELLIPSIS_WIDTH);
	const char *cut = text;

	if (text_width(text) <= width) {
		buffer_add_text(into, text);
		return;
	}
	for (const char *next = cut; (used += next_width(&next)) <= room;)
		cut = next;
	buffer_add(into, text, (size_t)(cut - text));
	buffer_add_text(into, ELLIPSIS);
}

void add_shortened(struct buffer *into, const char *text, size_t width)
{
	size_t whole = text_width(text), room = width - MIN(width, ELLIPSIS_WIDTH);

	if (*text != '/' || whole <= width) {
		add_start_of(into, text, width);
		return;
	}
	while (whole > room)
		whole -= next_width(&text);
	buffer_add_text(into, ELLIPSIS);
	buffer_add_text(into, text);
}
