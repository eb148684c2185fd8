/* Parsers of option values that any command can use. */
#include <ctype.h>

#include "analysis/engine/moment.h"
#include "base/text.h"
#include "cli/args/command.h"

struct error *option_flag(void *target, const char *value)
{
	*(bool *)target = true;
	return NULL;
}

struct error *option_text(void *target, const char *value)
{
	*(const char **)target = value;
	return NULL;
}

struct error *option_number(void *target, const char *value)
{
	return text_to_unsigned(value, target) ? NULL : error_usage("is not a whole number");
}

struct error *option_duration(void *target, const char *value)
{
	if (!duration_parse(value, 0, target))
		return error_usage("is not a duration such as 1.5s, 200ms, 10us or 5ns");
	return NULL;
}

struct error *option_positive_duration(void *target, const char *value)
{
	TRY(option_duration(target, value));
	return *(uint64_t *)target ? NULL : error_usage("is not above 0");
}

struct error *option_size(void *target, const char *value)
{
	static const char units[] = "KMG";
	const char *unit = value + strspn(value, "0123456789."), *end = value;
	const char *found = *unit ? strchr(units, toupper((unsigned char)*unit)) : NULL;

	if (!found || (unit[1] && !text_in_words(unit + 1, "B iB")) ||
	    !text_scan_decimal(&end, KIB << 10 * (found - units), target) || end != unit ||
	    !*(uint64_t *)target)
		return error_usage("is not a size such as 512K, 64M or 1G");
	return NULL;
}

struct error *option_list(void *target, const char *value)
{
	text_list *list = target;
	size_t first = list->count;

	for (text_split(value, ',', list); first < list->count; first++)
		if (!*list->items[first])
			return error_usage("has an empty name");
	return NULL;
}

struct error *option_repeated(void *target, const char *value)
{
	VEC_PUSH((text_list *)target, memory_copy_text(value));
	return NULL;
}

bool spec_list_has(const spec_list *list, const struct table_spec *spec)
{
	VEC_FOR_EACH(each, list)
		if (*each == spec)
			return true;
	return false;
}

char *option_help(const struct option *option)
{
	struct buffer help = { 0 };

	buffer_add_text(&help, option->help);
	if (option->end_help)
		option->end_help(&help);
	return buffer_take_text(&help);
}

struct error *error_none_of(const char *start, const text_list *words)
{
	CLEANUP(buffer_deinit) struct buffer listed = { 0 };

	VEC_FOR_EACH(word, words)
		buffer_format(&listed, "%s%s",
			      word == words->items	 ? ""
			      : word == &VEC_LAST(words) ? " and "
							 : ", ",
			      *word);
	return error_usage("%s %s", start, buffer_text(&listed));
}
