/* The words of a rule, and errors that point at one. */
#include <ctype.h>

#include "base/text.h"
#include "base/utf8.h"
#include "query/check/rule_parser.h"

#define NO_BREAK_SPACE "\xc2\xa0"

struct error *(rule_fail_at)(const struct rule_parser *parser, const char *where,
			     const char *format, ...)
{
	CLEANUP(buffer_deinit) struct buffer message = { 0 };
	size_t column = 1 + count_characters(parser->line, where);

	BUFFER_ADD_VARIADIC(&message, format);
	if (!parser->path)
		return error_usage("column %zu: %s", column, buffer_text(&message));
	return error_new("%s:%zu:%zu: %s", parser->path, parser->line_number, column,
			 buffer_text(&message));
}

static const char *past_space(const char *text)
{
	while (*text == ' ' || *text == '\t' || text_after(text, NO_BREAK_SPACE))
		text = text_after(text, NO_BREAK_SPACE) ?: text + 1;
	return text;
}

size_t rule_trimmed_length(const char *text, const char *end)
{
	size_t length = 0;

	for (const char *at = past_space(text); at < end; at = past_space(at + 1))
		length = (size_t)(at + 1 - text);
	return length;
}

const char *rule_skip_space(struct rule_parser *parser)
{
	return parser->at = past_space(parser->at);
}

struct error *rule_expected(struct rule_parser *parser, const char *what)
{
	const char *at = rule_skip_space(parser);

	if (!*at)
		return rule_fail_at(parser, at, "expected %s, but the rule ends", what);
	return rule_fail_at(parser, at, "expected %s, not '%.*s'", what, (int)strcspn(at, " \t"),
			    at);
}

static bool is_in_name(char character)
{
	return isalnum((unsigned char)character) || character == '_';
}

bool rule_take(struct rule_parser *parser, const char *token)
{
	const char *start = past_space(parser->at);
	size_t length = strlen(token);

	if (strncasecmp(start, token, length) != 0 ||
	    (is_in_name(start[length - 1]) && is_in_name(start[length])))
		return false;
	parser->at = start + length;
	return true;
}

char *rule_take_name(struct rule_parser *parser)
{
	const char *start = rule_skip_space(parser);

	while (is_in_name(*parser->at))
		parser->at++;
	return memory_format("%.*s", (int)(parser->at - start), start);
}
