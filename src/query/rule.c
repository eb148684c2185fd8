#include "query/rule.h"

#include <ctype.h>

#include "base/text.h"
#include "base/utf8.h"
#include "query/findings.h"
#include "query/portable.h"
#include "query/result.h"

#define BYTE_ORDER_MARK "\xef\xbb\xbf"
#define NO_BREAK_SPACE "\xc2\xa0"
#define MOST_DIGITS 20

struct parser {
	const char *line, *at;
	const char *path; /* NULL on the command line */
	size_t line_number;
	struct rule *rule;
	struct table *original, *portable; /* empty, for their columns */
};

static void parser_deinit(struct parser *parser)
{
	table_free(parser->original);
	table_free(parser->portable);
}

void rule_list_deinit(rule_list *rules)
{
	VEC_FOR_EACH(rule, rules) {
		VEC_FOR_EACH(filter, &rule->filters) {
			free(filter->column);
			free(filter->glob);
		}
		VEC_FREE(&rule->filters);
		free(rule->text);
		free(rule->place);
		free(rule->column);
	}
	VEC_FREE(rules);
}

static PRINTF_LIKE(3, 4) RETURNS_ERROR
	struct error *fail_at(const struct parser *parser, const char *where, const char *format,
			      ...)
{
	CLEANUP(buffer_deinit) struct buffer message = { 0 };
	size_t column = 1;

	for (const char *at = parser->line; at < where; column++)
		next_character(&at);
	BUFFER_ADD_VARIADIC(&message, format);
	if (!parser->path)
		return error_usage("column %zu: %s", column, buffer_text(&message));
	return error_new("%s:%zu:%zu: %s", parser->path, parser->line_number, column,
			 buffer_text(&message));
}

#ifdef __clang_analyzer__
#define fail_at(...) NEVER_NULL(fail_at(__VA_ARGS__))
#endif

static const char *past_space(const char *text)
{
	while (*text == ' ' || *text == '\t' || text_after(text, NO_BREAK_SPACE))
		text = text_after(text, NO_BREAK_SPACE) ?: text + 1;
	return text;
}

static size_t length_without_space(const char *text, const char *end)
{
	size_t length = 0;

	for (const char *at = past_space(text); at < end; at = past_space(at + 1))
		length = (size_t)(at + 1 - text);
	return length;
}

static const char *skip_space(struct parser *parser)
{
	return parser->at = past_space(parser->at);
}

static RETURNS_ERROR struct error *expected(struct parser *parser, const char *what)
{
	const char *at = skip_space(parser);

	if (!*at)
		return fail_at(parser, at, "expected %s, but the rule ends", what);
	return fail_at(parser, at, "expected %s, not '%.*s'", what, (int)strcspn(at, " \t"), at);
}

static bool is_in_name(char character)
{
	return isalnum((unsigned char)character) || character == '_';
}

/* A token that ends like a name must not be the start of a longer one. */
static bool take(struct parser *parser, const char *token)
{
	const char *after = text_after(past_space(parser->at), token);

	if (!after || (is_in_name(after[-1]) && is_in_name(*after)))
		return false;
	parser->at = after;
	return true;
}

static char *take_name(struct parser *parser)
{
	const char *start = skip_space(parser);

	while (is_in_name(*parser->at))
		parser->at++;
	return memory_format("%.*s", (int)(parser->at - start), start);
}

static struct error *parse_table(struct parser *parser)
{
	const char *start = skip_space(parser);
	CLEANUP(freep) char *name = take_name(parser);
	const struct analysis *analysis = NULL;
	const struct table_offer *offer = find_offer(name, &analysis);
	struct rule *rule = parser->rule;

	if (!*name)
		return expected(parser, "a table, such as cpu_threads");
	rule->table = offer				      ? offer->spec
		      : text_equal(name, hosts_table.name)    ? &hosts_table
		      : text_equal(name, findings_table.name) ? &findings_table
							      : NULL;
	if (!rule->table)
		return fail_at(parser, start,
			       "there is no table '%s'; 'kblame COMMAND --help' lists a command's",
			       name);
	if (offer && offer->spec->shape == SHAPE_LOG)
		return fail_at(parser, start,
			       "%s is a log, which is not kept; check a total or a "
			       "maximum in another table",
			       name);
	if (offer && text_equal(analysis->command, "periods"))
		return fail_at(parser, start, "%s needs a --period, which check does not take",
			       name);
	rule->needs_original =
		offer ? !result_holds(analysis, offer) : rule->table == &findings_table;
	parser->original = table_new(rule->table);
	parser->portable = portable_table_new(rule->table);
	return NULL;
}

static struct error *find_column(struct parser *parser, const char *start, const char *name,
				 bool of_numbers, struct column *ret)
{
	CLEANUP(buffer_deinit) struct buffer names = { 0 };
	const struct table *table = parser->portable;

	if (!*name)
		return expected(parser, "a column");
	if (parser->rule->needs_original || table_find_column(table, name) < 0)
		table = parser->original;
	parser->rule->needs_original = table == parser->original;
	/* Each hardware counter that a trace has is a column there. */
	if (of_numbers && text_after(name, "perf_") &&
	    text_equal(table->spec->name, "cpu_threads")) {
		*ret = (struct column){ .unit = UNIT_COUNT, .rule = RULE_SUM };
		return NULL;
	}
	VEC_FOR_EACH(column, &table->columns) {
		bool is_number = column->unit != UNIT_TEXT && column->unit <= UNIT_REAL;
		bool is_name = column->unit <= UNIT_ADDRESS || column->rule == RULE_KEY;

		if (column->level == LEVEL_HIDDEN || !(of_numbers ? is_number : is_name))
			continue;
		if (text_equal(column->name, name)) {
			*ret = *column;
			return NULL;
		}
		buffer_format(&names, "%s%s", names.size ? ", " : "", column->name);
	}
	return fail_at(parser, start, "%s has no column '%s' to %s; it has %s", table->spec->name,
		       name, of_numbers ? "compare" : "select rows by",
		       names.size ? buffer_text(&names) : "none");
}

static bool is_typographic_quote(const char *text)
{
	uint32_t first = *text ? next_character(&text) : 0;

	return first >= 0x2018 && first <= 0x201f;
}

static struct error *parse_glob(struct parser *parser, char **ret)
{
	const char *start = skip_space(parser);
	size_t length = strcspn(start, ",[]");

	if (*start == '"' || *start == '\'') {
		const char *end = strchr(start + 1, *start);

		if (!end)
			return fail_at(parser, start, "this quote is not closed");
		*ret = memory_format("%.*s", (int)(end - start - 1), start + 1);
		parser->at = end + 1;
		return NULL;
	}
	if (!length || *start == '=' || *start == '~' || is_typographic_quote(start))
		return expected(parser, "a name or a glob, bare or in plain quotes");
	*ret = memory_format("%.*s", (int)length_without_space(start, start + length), start);
	parser->at += length;
	return NULL;
}

static struct error *parse_filters(struct parser *parser)
{
	if (!take(parser, "["))
		return NULL;
	do {
		const char *start = skip_space(parser);
		struct row_filter *filter = VEC_ADD(&parser->rule->filters);
		struct column column;

		filter->column = take_name(parser);
		TRY(find_column(parser, start, filter->column, false, &column));
		filter->is_negated = take(parser, "!=");
		if (!filter->is_negated && !take(parser, "==") && !take(parser, "="))
			return expected(parser, "= or !=");
		TRY(parse_glob(parser, &filter->glob));
	} while (take(parser, ","));
	return take(parser, "]") ? NULL : expected(parser, "] or a comma");
}

static struct error *parse_column(struct parser *parser)
{
	struct rule *rule = parser->rule;
	struct column column = { 0 };

	if (!take(parser, "."))
		return expected(parser, "a dot and a column");

	const char *start = skip_space(parser);
	rule->column = take_name(parser);
	TRY(find_column(parser, start, rule->column, true, &column));
	rule->unit = column.unit;
	rule->adds_up = column_adds_up(&column);
	if (rule->aggregate == SUM_OF_ROWS && !rule->adds_up)
		return fail_at(parser, start, "%s does not add up, so it has no sum", rule->column);
	return NULL;
}

static struct error *parse_subject(struct parser *parser)
{
	struct rule *rule = parser->rule;

	rule->aggregate = take(parser, "sum")	  ? SUM_OF_ROWS
			  : take(parser, "count") ? COUNT_OF_ROWS
						  : EACH_ROW;
	if (rule->aggregate != EACH_ROW && !take(parser, "("))
		return expected(parser, "(");
	TRY(parse_table(parser));
	TRY(parse_filters(parser));
	rule->unit = UNIT_COUNT;
	if (rule->aggregate != COUNT_OF_ROWS)
		TRY(parse_column(parser));
	if (rule->aggregate != EACH_ROW && !take(parser, ")"))
		return expected(parser, ")");

	const char *start = skip_space(parser);
	rule->is_rate = take(parser, "/s");
	if (rule->is_rate && !rule->adds_up)
		return fail_at(parser, start, "only what adds up has a rate");
	return NULL;
}

/* The digits are kept whole until the end, so that 1.1ms is exactly 1,100,000 ns. */
struct number {
	double digits, divisor;
};

static struct error *parse_number(struct parser *parser, struct number *ret)
{
	const char *start = skip_space(parser), *at = start;
	struct number number = { 0, 1 };
	bool has_point = false;

	if (!isdigit((unsigned char)start[*start == '.']))
		return expected(parser, parser->rule->uses_baseline ? "a number"
								    : "a number or 'baseline'");
	for (; isdigit((unsigned char)*at) || (*at == '.' && !has_point); at++) {
		if (*at != '.')
			number = (struct number){ number.digits * 10 + (*at - '0'),
						  number.divisor * (has_point ? 10 : 1) };
		has_point |= *at == '.';
	}
	if (at - start > MOST_DIGITS)
		return fail_at(parser, start, "this number has too many digits");
	if (*at && strchr(",.'_", *at) && isdigit((unsigned char)at[1]))
		return fail_at(
			parser, at,
			"write a number with a decimal point, and nothing between thousands");
	parser->at = at;
	*ret = number;
	return NULL;
}

static const struct suffix {
	const char *name;
	enum unit unit;
	double scale;
} suffixes[] = {
	{ "ns", UNIT_NS, 1 },	       { "us", UNIT_NS, 1e3 },	      { "\xc2\xb5s", UNIT_NS, 1e3 },
	{ "\xce\xbcs", UNIT_NS, 1e3 }, { "ms", UNIT_NS, 1e6 },	      { "s", UNIT_NS, 1e9 },
	{ "min", UNIT_NS, 60e9 },      { "B", UNIT_BYTES, 1 },	      { "KiB", UNIT_BYTES, 0x1p10 },
	{ "MiB", UNIT_BYTES, 0x1p20 }, { "GiB", UNIT_BYTES, 0x1p30 }, { "TiB", UNIT_BYTES, 0x1p40 },
	{ "kB", UNIT_BYTES, 1e3 },     { "MB", UNIT_BYTES, 1e6 },     { "GB", UNIT_BYTES, 1e9 },
};

static const char *describe_units(enum unit unit)
{
	switch (unit) {
	case UNIT_NS:
		return "a time, in ns, us, ms, s or min";
	case UNIT_BYTES:
		return "a size, in B, KiB, MiB, GiB, TiB, kB, MB or GB";
	case UNIT_RATIO:
		return "a share, such as 80%";
	default:
		return "a plain number";
	}
}

/* A time needs its unit, and a share its %: a bare 200 or 80 would be misread without a word. */
static struct error *parse_unit(struct parser *parser, struct number number, double *ret)
{
	enum unit unit = parser->rule->unit == UNIT_TIMESTAMP ? UNIT_NS : parser->rule->unit;
	const char *start = skip_space(parser);
	double scale = 0;

	for (size_t i = 0; i < ARRAY_SIZE(suffixes) && scale == 0; i++)
		if (suffixes[i].unit == unit && take(parser, suffixes[i].name))
			scale = suffixes[i].scale;
	if (unit == UNIT_RATIO && take(parser, "%")) {
		scale = 1;
		number.divisor *= 100;
	}

	bool needs_unit = (unit == UNIT_NS || unit == UNIT_RATIO) && number.digits > 0;
	bool has_other_unit =
		*start == '%' || (isalpha((unsigned char)*start) && !text_after(start, "of"));
	if (scale == 0 && (needs_unit || has_other_unit))
		return fail_at(parser, start, "%s is %s", parser->rule->column ?: "a count",
			       describe_units(unit));
	if (parser->rule->is_rate)
		take(parser, "/s");
	*ret = number.digits * (scale > 0 ? scale : 1) / number.divisor;
	return NULL;
}

/* A percentage of the baseline, or an amount. */
static struct error *parse_margin(struct parser *parser, double sign)
{
	struct number number = { 0, 1 };
	double amount = 0;

	TRY(parse_number(parser, &number));
	if (take(parser, "%")) {
		parser->rule->percent += sign * number.digits / number.divisor;
		return NULL;
	}
	TRY(parse_unit(parser, number, &amount));
	parser->rule->amount += sign * amount;
	return NULL;
}

static struct error *parse_margins(struct parser *parser)
{
	for (;;) {
		double sign = take(parser, "+") ? 1 : take(parser, "-") ? -1 : 0;

		if (sign == 0)
			return NULL;
		TRY(parse_margin(parser, sign));
	}
}

static struct error *parse_limit(struct parser *parser)
{
	struct rule *rule = parser->rule;
	struct number number = { 0, 1 };

	rule->uses_baseline = rule->relation == RELATION_WITHIN || take(parser, "baseline");
	if (rule->relation == RELATION_WITHIN) {
		TRY(parse_margin(parser, 1));
		TRY(parse_margins(parser));
		return take(parser, "of") && take(parser, "baseline")
			       ? NULL
			       : expected(parser, "'of baseline'");
	}
	if (rule->uses_baseline)
		return parse_margins(parser);

	double sign = take(parser, "-") ? -1 : 1;
	TRY(parse_number(parser, &number));
	TRY(parse_unit(parser, number, &rule->amount));
	rule->amount *= sign;
	return NULL;
}

static struct error *parse_relation(struct parser *parser)
{
	static const struct {
		const char *token;
		enum relation relation;
	} relations[] = {
		{ "<=", RELATION_AT_MOST }, { ">=", RELATION_AT_LEAST },   { "==", RELATION_EQUAL },
		{ "!=", RELATION_UNEQUAL }, { "<", RELATION_BELOW },	   { ">", RELATION_ABOVE },
		{ "=", RELATION_EQUAL },    { "within", RELATION_WITHIN },
	};

	for (size_t i = 0; i < ARRAY_SIZE(relations); i++) {
		if (take(parser, relations[i].token)) {
			parser->rule->relation = relations[i].relation;
			return NULL;
		}
	}
	return expected(parser, "<, <=, >, >=, ==, != or 'within'");
}

static struct error *parse_line(struct parser *parser, rule_list *into)
{
	const char *start = skip_space(parser);
	struct rule *rule = parser->rule = VEC_ADD(into);

	TRY(parse_subject(parser));
	TRY(parse_relation(parser));
	TRY(parse_limit(parser));
	rule->text = memory_format("%.*s", (int)length_without_space(start, parser->at), start);
	if (*skip_space(parser) && *parser->at != '#')
		return expected(parser, "the end of the rule");
	if (parser->path)
		rule->place = memory_format("%s:%zu", parser->path, parser->line_number);
	if (rule->uses_baseline && rule->needs_original)
		return fail_at(parser, start,
			       "ids, addresses and moments differ from run to run, and a baseline "
			       "holds only the tables of kblame-result(5); select rows by name");
	return NULL;
}

struct error *rule_parse(const char *text, rule_list *into)
{
	CLEANUP(parser_deinit) struct parser parser = { text, text };

	return parse_line(&parser, into);
}

struct error *rules_parse_file(const char *path, const char *bytes, size_t size_bytes,
			       rule_list *into)
{
	CLEANUP(freep) char *copy = memory_new(size_bytes + 1, 1);
	size_t rules_before = into->count, line_number = 0;

	if (size_bytes)
		memcpy(copy, bytes, size_bytes);
	if (strlen(copy) < size_bytes)
		return error_new("%s: holds NUL bytes, as UTF-16 does; save the rules as UTF-8",
				 path);
	for (char *line = copy, *end; *line; line = end) {
		size_t length = strcspn(line, "\r\n");
		const char *text = text_after(line, BYTE_ORDER_MARK) ?: line;
		CLEANUP(parser_deinit) struct parser parser = { text, text, path, ++line_number };

		end = line + length +
		      (text_after(line + length, "\r\n") ? 2 : line[length] != '\0');
		line[length] = '\0';
		if (*skip_space(&parser) && *parser.at != '#')
			TRY(parse_line(&parser, into));
	}
	return into->count > rules_before ? NULL : error_new("%s: holds no rule", path);
}
