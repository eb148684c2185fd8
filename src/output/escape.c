#include "output/escape.h"

#include "base/utf8.h"

#define ELLIPSIS "..."
#define ELLIPSIS_WIDTH 3

struct range {
	uint32_t first, last;
};

static bool in_ranges(uint32_t code, const struct range *ranges, size_t count)
{
	for (size_t i = 0; i < count && code >= ranges[i].first; i++)
		if (code <= ranges[i].last)
			return true;
	return false;
}

/* Controls, line separators, and marks that change the direction of text. */
static bool steers(uint32_t code)
{
	static const struct range ranges[] = { { 0, 0x1f },	   { 0x7f, 0x9f },
					       { 0x61c, 0x61c },   { 0x200e, 0x200f },
					       { 0x2028, 0x202e }, { 0x2066, 0x2069 } };

	return in_ranges(code, ranges, ARRAY_SIZE(ranges));
}

static size_t character_width(uint32_t code)
{
	static const struct range combining[] = { { 0x300, 0x36f },
						  { 0x200b, 0x200d },
						  { 0xfe00, 0xfe0f } };
	static const struct range wide[] = { { 0x1100, 0x115f },  { 0x2e80, 0xa4cf },
					     { 0xac00, 0xd7a3 },  { 0xf900, 0xfaff },
					     { 0xff00, 0xff60 },  { 0x1f300, 0x1faff },
					     { 0x20000, 0x3fffd } };

	if (in_ranges(code, combining, ARRAY_SIZE(combining)))
		return 0;
	return in_ranges(code, wide, ARRAY_SIZE(wide)) ? 2 : 1;
}

/* Adds the run of ASCII that needs no escape in any format, and moves past it. */
static bool add_plain_run(struct buffer *into, const char **text)
{
	const char *end = *text;

	while (*end >= ' ' && *end <= '~' && *end != '"' && *end != '\\')
		end++;
	buffer_add(into, *text, (size_t)(end - *text));
	*text = end;
	return *end;
}

static void add_escaped(struct buffer *into, const char *text, bool double_quotes)
{
	while (add_plain_run(into, &text)) {
		const char *start = text;
		uint32_t code = next_character(&text);

		if (code == '"' && double_quotes)
			buffer_add_char(into, '"');
		if (code != UTF8_INVALID && !steers(code))
			buffer_add(into, start, (size_t)(text - start));
		else
			while (start < text)
				buffer_format(into, "\\x%02x", (unsigned char)*start++);
	}
}

void add_printable(struct buffer *into, const char *text)
{
	add_escaped(into, text, false);
}

void add_json_string(struct buffer *into, const char *text)
{
	buffer_add_char(into, '"');
	while (add_plain_run(into, &text)) {
		const char *start = text;
		uint32_t code = next_character(&text);

		if (code == '"' || code == '\\')
			buffer_add_char(into, '\\');
		if (code == UTF8_INVALID || steers(code))
			buffer_format(into, "\\u%04x", code == UTF8_INVALID ? 0xfffd : code);
		else
			buffer_add(into, start, (size_t)(text - start));
	}
	buffer_add_char(into, '"');
}

void add_valid_utf8(struct buffer *into, const char *text)
{
	while (add_plain_run(into, &text)) {
		const char *start = text;

		if (next_character(&text) == UTF8_INVALID)
			buffer_add_text(into, "\xef\xbf\xbd");
		else
			buffer_add(into, start, (size_t)(text - start));
	}
}

void add_csv_field(struct buffer *into, const char *text)
{
	char first = text[strspn(text, " ")];
	bool quoted = !*text || strpbrk(text, "\",;");

	if (quoted)
		buffer_add_char(into, '"');
	if (first && strchr("=+-@", first))
		buffer_add_char(into, '\'');
	add_escaped(into, text, true);
	if (quoted)
		buffer_add_char(into, '"');
}

size_t text_width(const char *text)
{
	size_t width = 0;

	while (*text)
		width += character_width(next_character(&text));
	return width;
}

void add_shortened(struct buffer *into, const char *text, size_t width)
{
	size_t whole = text_width(text), room = width - MIN(width, ELLIPSIS_WIDTH);
	const char *cut = text;

	if (whole <= width) {
		buffer_add_text(into, text);
	} else if (*text == '/') {
		while (whole > room)
			whole -= character_width(next_character(&cut));
		buffer_add_text(into, ELLIPSIS);
		buffer_add_text(into, cut);
	} else {
		size_t used = 0;

		for (const char *next = cut;
		     (used += character_width(next_character(&next))) <= room;)
			cut = next;
		buffer_add(into, text, (size_t)(cut - text));
		buffer_add_text(into, ELLIPSIS);
	}
}
