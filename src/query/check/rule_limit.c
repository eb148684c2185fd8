/* The right side of a rule: the relation, and an amount or a margin around the baseline. */
#include <ctype.h>

#include "base/text.h"
#include "query/check/rule_parser.h"

#define MOST_DIGITS 20

/* The digits are kept whole until the end, so that 1.1ms is exactly 1,100,000 ns. */
struct number {
	double digits, divisor;
};

static struct error *parse_number(struct rule_parser *parser, struct number *ret)
{
	const char *start = rule_skip_space(parser), *at = start;
	struct number number = { 0, 1 };
	bool has_point = false;

	if (!isdigit((unsigned char)start[*start == '.']))
		return rule_expected(parser, parser->rule->uses_baseline
						     ? "a number"
						     : "a number or 'baseline'");
	for (; isdigit((unsigned char)*at) || (*at == '.' && !has_point); at++) {
		if (*at != '.')
			number = (struct number){ number.digits * 10 + (*at - '0'),
						  number.divisor * (has_point ? 10 : 1) };
		has_point |= *at == '.';
	}
	if (at - start > MOST_DIGITS)
		return rule_fail_at(parser, start, "this number has too many digits");
	if (*at && strchr(",.'_", *at) && isdigit((unsigned char)at[1]))
		return rule_fail_at(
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
static struct error *parse_unit(struct rule_parser *parser, struct number number, double *ret)
{
	enum unit unit = parser->rule->unit == UNIT_TIMESTAMP ? UNIT_NS : parser->rule->unit;
	const char *start = rule_skip_space(parser);
	double scale = 0;

	for (size_t i = 0; i < ARRAY_SIZE(suffixes) && scale == 0; i++)
		if (suffixes[i].unit == unit && rule_take(parser, suffixes[i].name))
			scale = suffixes[i].scale;
	if (unit == UNIT_RATIO && rule_take(parser, "%")) {
		scale = 1;
		number.divisor *= 100;
	}

	bool needs_unit = (unit == UNIT_NS || unit == UNIT_RATIO) && number.digits > 0;
	bool has_other_unit =
		*start == '%' || (isalpha((unsigned char)*start) && !text_after(start, "of"));
	if (scale == 0 && (needs_unit || has_other_unit))
		return rule_fail_at(parser, start, "%s is %s", parser->rule->column ?: "a count",
				    describe_units(unit));
	if (parser->rule->is_rate)
		rule_take(parser, "/s");
	*ret = number.digits * (scale > 0 ? scale : 1) / number.divisor;
	return NULL;
}

/* A percentage of the baseline, or an amount. */
static struct error *parse_margin(struct rule_parser *parser, double sign)
{
	struct number number = { 0, 1 };
	double amount = 0;

	TRY(parse_number(parser, &number));
	if (rule_take(parser, "%")) {
		parser->rule->percent += sign * number.digits / number.divisor;
		return NULL;
	}
	TRY(parse_unit(parser, number, &amount));
	parser->rule->amount += sign * amount;
	return NULL;
}

static struct error *parse_margins(struct rule_parser *parser)
{
	for (;;) {
		double sign = rule_take(parser, "+") ? 1 : rule_take(parser, "-") ? -1 : 0;

		if (sign == 0)
			return NULL;
		TRY(parse_margin(parser, sign));
	}
}

struct error *rule_parse_limit(struct rule_parser *parser)
{
	struct rule *rule = parser->rule;
	struct number number = { 0, 1 };

	rule->uses_baseline = rule->relation == RELATION_WITHIN || rule_take(parser, "baseline");
	if (rule->relation == RELATION_WITHIN) {
		TRY(parse_margin(parser, 1));
		TRY(parse_margins(parser));
		return rule_take(parser, "of") && rule_take(parser, "baseline")
			       ? NULL
			       : rule_expected(parser, "'of baseline'");
	}
	if (rule->uses_baseline)
		return parse_margins(parser);

	double sign = rule_take(parser, "-") ? -1 : 1;
	TRY(parse_number(parser, &number));
	TRY(parse_unit(parser, number, &rule->amount));
	rule->amount *= sign;
	return NULL;
}

struct error *rule_parse_relation(struct rule_parser *parser)
{
	static const struct {
		const char *token;
		enum rule_relation relation;
	} relations[] = {
		{ "<=", RELATION_AT_MOST }, { ">=", RELATION_AT_LEAST },   { "==", RELATION_EQUAL },
		{ "!=", RELATION_UNEQUAL }, { "<", RELATION_BELOW },	   { ">", RELATION_ABOVE },
		{ "=", RELATION_EQUAL },    { "within", RELATION_WITHIN },
	};

	for (size_t i = 0; i < ARRAY_SIZE(relations); i++) {
		if (rule_take(parser, relations[i].token)) {
			parser->rule->relation = relations[i].relation;
			return NULL;
		}
	}
	return rule_expected(parser, "<, <=, >, >=, ==, != or 'within'");
}
