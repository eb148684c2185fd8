/* What the files that parse a rule share. */
#pragma once

#include "query/check/rule.h"

struct rule_parser {
	const char *line, *at;
	const char *path; /* NULL on the command line */
	size_t line_number;
	const text_list *periods; /* their paths, or NULL */
	struct rule *rule;
	struct table *original, *portable; /* empty, for their columns */
};

const char *rule_skip_space(struct rule_parser *parser);
/* A token that ends like a name must not be the start of a longer one. */
bool rule_take(struct rule_parser *parser, const char *token);
char *rule_take_name(struct rule_parser *parser);
size_t rule_trimmed_length(const char *text, const char *end);

RETURNS_ERROR struct error *rule_expected(struct rule_parser *parser, const char *what);
PRINTF_LIKE(3, 4)
RETURNS_ERROR struct error *rule_fail_at(const struct rule_parser *parser, const char *where,
					 const char *format, ...);

#ifdef __clang_analyzer__
#define rule_fail_at(...) NEVER_NULL(rule_fail_at(__VA_ARGS__))
#endif

/* Also settles how the filter is spelt and compared. Its value stood at `start`. */
struct error *rule_check_value(const struct rule_parser *parser, const char *start,
			       const struct column *column, struct row_filter *filter);
struct error *rule_parse_relation(struct rule_parser *parser);
struct error *rule_parse_limit(struct rule_parser *parser);
