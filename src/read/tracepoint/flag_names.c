#include "read/tracepoint/flag_names.h"

#include <ctype.h>

#include "base/text.h"

#define MOST_NESTING 64
#define MOST_NAMES 256

struct expression {
	const char *at;
	unsigned depth;
	bool failed;
};

static uint64_t evaluate(struct expression *in, unsigned level);

static bool accept(struct expression *in, const char *mark)
{
	in->at += strspn(in->at, " \t");

	const char *after = text_after(in->at, mark);
	if (after)
		in->at = after;
	return after;
}

/* After "(": words and then ")" are a cast if an operand follows, else an unresolved name. */
static bool skip_cast(struct expression *in)
{
	const char *end = in->at + strspn(in->at, " ");

	if (!isalpha((unsigned char)*end) && *end != '_')
		return false;
	while (isalnum((unsigned char)*end) || *end == '_' || *end == ' ')
		end++;
	if (*end != ')')
		return false;
	in->at = end + 1;
	return true;
}

static uint64_t evaluate_operand(struct expression *in)
{
	uint64_t value = 0;

	if (++in->depth > MOST_NESTING) {
		in->failed = true;
	} else if (accept(in, "~")) {
		value = ~evaluate_operand(in);
	} else if (accept(in, "(")) {
		bool is_cast = skip_cast(in);

		value = is_cast ? evaluate_operand(in) : evaluate(in, 0);
		in->failed |= !is_cast && !accept(in, ")");
	} else {
		char *end;

		in->failed |= !isdigit((unsigned char)*in->at);
		value = strtoull(in->at, &end, 0);
		in->at = end + strspn(end, "uUlL");
	}
	in->depth--;
	return value;
}

/* Levels of precedence, loosest first. */
static uint64_t evaluate(struct expression *in, unsigned level)
{
	static const char *const operators[] = { "|", "&", "<<", "-", "+" };

	if (level == ARRAY_SIZE(operators))
		return evaluate_operand(in);

	uint64_t value = evaluate(in, level + 1);
	while (!in->failed && accept(in, operators[level])) {
		uint64_t right = evaluate(in, level + 1);
		const uint64_t results[] = { value | right, value & right,
					     right < 64 ? value << right : 0, value - right,
					     value + right };

		value = results[level];
	}
	return value;
}

void flag_names_parse(const char *format_text, flag_names *into)
{
	struct expression in = { .at = strstr(format_text, "__print_flags(") };

	while (in.at && into->count < MOST_NAMES && (in.at = strchr(in.at, '{'))) {
		in = (struct expression){ .at = in.at + 1 };

		uint64_t mask = evaluate(&in, 0);
		if (in.failed || !mask || !accept(&in, ",") || !accept(&in, "\""))
			continue;
		VEC_PUSH(into,
			 (struct flag_name){
				 mask, memory_format("%.*s", (int)strcspn(in.at, "\""), in.at) });
	}
}
