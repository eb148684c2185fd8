/* Whether a column can hold what a rule selects its rows by. */
#include <ctype.h>

#include "analysis/engine/latency.h"
#include "base/nearest.h"
#include "base/text.h"
#include "query/check/rule_parser.h"

#define MOST_VALUES_SHOWN 12

/* Whether some number, in these digits, could fit the glob. */
static bool fits_number(const char *glob, const char *digits)
{
	size_t length = strspn(glob, digits);

	return *glob && (!glob[length] || strchr("*?[", glob[length]));
}

static struct closed_set closed_set_of(const struct table_spec *table, const struct column *column)
{
	const struct table_offer *offer = find_offer(table->name, NULL);

	if (offer && offer->latencies && text_equal(column->name, COLUMN(kind)))
		return (struct closed_set){ offer->latencies->classes,
					    .count = MOST_LATENCY_CLASSES };
	return column->values ? *column->values : (struct closed_set){ 0 };
}

static bool fits_set(const struct row_filter *filter, const struct closed_set *set,
		     const text_list *values)
{
	const char *number =
		set->number_prefix ? text_after(filter->glob, set->number_prefix) : NULL;

	VEC_FOR_EACH(value, values)
		if (row_filter_selects(filter, *value) != filter->is_negated)
			return true;
	return number && fits_number(number, "0123456789") &&
	       (*set->number_prefix || isdigit(*number));
}

static struct error *refuse_value(const struct rule_parser *parser, const char *start,
				  const char *given, const char *column, const text_list *values)
{
	CLEANUP(buffer_deinit) struct buffer all = { 0 };
	CLEANUP(freep) char *bare = memory_copy_text(given + strspn(given, "*"));

	bare[strcspn(bare, "*")] = '\0';

	struct nearest nearest = nearest_in_list(bare, values);
	VEC_FOR_EACH(value, values)
		if (values->count <= MOST_VALUES_SHOWN)
			buffer_format(&all, "%s%s", all.size ? ", " : ", which is one of ", *value);
	return rule_fail_at(parser, start, "'%s' is no %s%s%s", given, column, buffer_text(&all),
			    nearest.hint);
}

struct error *rule_check_value(const struct rule_parser *parser, const char *start,
			       const struct column *column, struct row_filter *filter)
{
	struct closed_set set = closed_set_of(parser->rule->table, column);
	CLEANUP(text_list_deinit) text_list values = { 0 };
	CLEANUP(freep) char *given = memory_copy_text(filter->glob);

	for (unsigned number = 0; number < set.count; number++) {
		const char *value = set.names ? set.names[number] : set.name_of(number);

		if (value && !text_list_has(&values, value))
			VEC_PUSH(&values, memory_copy_text(value));
	}
	if (parser->periods && column->names == NAMES_PERIOD)
		VEC_FOR_EACH(path, parser->periods)
			VEC_PUSH(&values, memory_copy_text(*path));
	/* Two periods may differ in letter case alone. */
	if (text_list_has(&values, given))
		return NULL;
	filter->ignores_case = values.count || column->unit != UNIT_TEXT || column->ignores_case;
	if (!filter->ignores_case)
		return NULL;
	free(filter->glob);
	filter->glob = text_in_lower_case(given);
	if (column->unit == UNIT_ADDRESS && *given != '*' &&
	    !fits_number(text_after(filter->glob, "0x") ?: "", "0123456789abcdef"))
		return rule_fail_at(parser, start, "%s is a number such as 0xc0, not '%s'",
				    column->name, given);
	if (column->unit != UNIT_TEXT && column->unit != UNIT_ADDRESS &&
	    !fits_number(given, "-0123456789"))
		return rule_fail_at(parser, start, "%s is a whole number, not '%s'", column->name,
				    given);

	const char *meant = set.resolve_alias ? set.resolve_alias(filter->glob) : NULL;
	if (meant) {
		free(filter->glob);
		filter->glob = memory_copy_text(meant);
	}
	if (!values.count || fits_set(filter, &set, &values))
		return NULL;
	return refuse_value(parser, start, given, column->name, &values);
}
