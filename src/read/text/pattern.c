#include "read/text/pattern.h"

#include <assert.h>

#include "read/text/arguments.h"
#include "read/text/words.h"

#define LONGEST_COMM_BYTES 15
#define MOST_TRIES 128
#define MINOR_BITS 20
#define MOST_ERRNO 4095

struct pattern pattern_compile(const char *text, const char *names, struct arena *arena)
{
	struct pattern_field fields[PATTERN_MOST_FIELDS + 1] = { 0 };
	struct slice names_left = slice_of(names);
	size_t count = 0;

	for (const char *mark; (mark = strchr(text, '%')); text = mark + 2, count++) {
		assert(count < PATTERN_MOST_FIELDS);
		fields[count] =
			(struct pattern_field){ NULL, (enum conversion)mark[1], { text, mark } };
		if (mark[1] == CONVERT_REST)
			continue;

		struct slice name = slice_take_word(&names_left);
		slice_skip_spaces(&names_left);
		if (!slice_is(name, "-"))
			fields[count].name = arena_copy(arena, name.at, slice_length(name));
	}
	fields[count].before = slice_of(text);
	return (struct pattern){ arena_copy(arena, fields, (count + 1) * sizeof(*fields)), count };
}

static bool scan_device(struct slice *text, uint64_t *ret)
{
	uint64_t major, minor;

	if (!scan_integer(text, &major) || !slice_accept(text, ",") || !scan_integer(text, &minor))
		return false;
	*ret = major << MINOR_BITS | minor;
	return true;
}

static bool scan_arguments(struct slice *text, uint64_t *arguments)
{
	for (size_t i = 0; i < PATTERN_ARGUMENTS; i++)
		if ((i && !slice_accept(text, ", ")) || !scan_hex(text, &arguments[i]))
			return false;
	return true;
}

/* The text does not say the byte order; nearly every machine is little-endian. */
static bool scan_argument_bytes(struct slice *text, uint64_t *arguments)
{
	uint64_t bytes[PATTERN_ARGUMENTS * 8];
	size_t count = 0;

	do {
		if (!scan_hex(text, &bytes[count++]))
			return false;
	} while (count < ARRAY_SIZE(bytes) && slice_accept(text, ", "));
	if (count % PATTERN_ARGUMENTS)
		return false;

	size_t width = count / PATTERN_ARGUMENTS;
	memset(arguments, 0, PATTERN_ARGUMENTS * sizeof(*arguments));
	for (size_t i = 0; i < count; i++)
		arguments[i / width] |= (bytes[i] & 0xff) << (i % width * 8);
	return true;
}

/* A 32-bit kernel prints an error without its upper half. */
static bool scan_result(struct slice *text, uint64_t *ret)
{
	if (!scan_integer(text, ret))
		return false;
	if (*ret <= UINT32_MAX && *ret > UINT32_MAX - MOST_ERRNO)
		*ret |= ~(uint64_t)UINT32_MAX;
	return true;
}

ALWAYS_INLINE bool scan_field(enum conversion conversion, struct slice *text,
			      struct matcher *matcher, uint64_t *ret)
{
	switch (conversion) {
	case CONVERT_INTEGER:
		return scan_integer(text, ret);
	case CONVERT_HEX:
		*ret = 0;
		return scan_hex(text, ret) ||
		       (slice_skip_spaces(text),
			slice_accept(text, "(nil)") || slice_accept(text, "(null)"));
	case CONVERT_ARGUMENT:
		return arguments_scan_number(text, ret);
	case CONVERT_NAMES:
		return arguments_scan_names(text, ret);
	case CONVERT_RESULT:
		return scan_result(text, ret);
	case CONVERT_FRAME:
		return scan_integer(text, ret) && (*ret = *ret ?: PAGE_FAILED);
	case CONVERT_DEVICE:
		return scan_device(text, ret);
	case CONVERT_STATE:
		return words_to_state(slice_take_word(text), matcher->captures[0].text,
				      matcher->info, ret);
	case CONVERT_GFP:
		if (matcher->info->dialect.gfp_names.count || !scan_integer(text, ret))
			*ret = words_to_gfp_flags(slice_take_word(text));
		return true;
	case CONVERT_CODE:
		return text_symbols_scan(matcher->symbols, text, ret);
	case CONVERT_ARGUMENTS:
		return scan_arguments(text, matcher->arguments);
	case CONVERT_ARGUMENT_BYTES:
		return scan_argument_bytes(text, matcher->arguments);
	case CONVERT_WORD:
		slice_take_word(text);
		return true;
	default:
		if (text->at < text->end && *text->at != ' ' && *text->at != ',')
			return false;
		text->at = text->end;
		return true;
	}
}

ALWAYS_INLINE bool starts_with(struct slice text, struct slice fixed)
{
	if (slice_length(text) < slice_length(fixed))
		return false;
	if (slice_length(fixed) >= 4)
		return memcmp(text.at, fixed.at, slice_length(fixed)) == 0;
	while (fixed.at < fixed.end)
		if (*text.at++ != *fixed.at++)
			return false;
	return true;
}

static bool match_from(const struct pattern *pattern, size_t index, struct slice text,
		       struct matcher *matcher);

ALWAYS_INLINE bool try_ending_at(const struct pattern *pattern, size_t index, struct slice text,
				 const char *end, struct matcher *matcher)
{
	struct slice next = pattern->fields[index + 1].before, rest = { end, text.end };

	if (*end != *next.at || !starts_with(rest, next) || !matcher->tries_left)
		return false;
	matcher->tries_left--;
	matcher->captures[index].text = (struct slice){ text.at, end };
	return match_from(pattern, index + 1, rest, matcher);
}

static bool match_text(const struct pattern *pattern, size_t index, struct slice text,
		       struct matcher *matcher)
{
	size_t length = slice_length(text), longest_first = 0;

	if (!slice_length(pattern->fields[index + 1].before)) {
		matcher->captures[index].text = text;
		return true;
	}
	if (pattern->fields[index].conversion == CONVERT_COMM)
		longest_first = MIN(length, LONGEST_COMM_BYTES + 1);
	for (size_t at = longest_first; at--;)
		if (try_ending_at(pattern, index, text, text.at + at, matcher))
			return true;
	for (size_t at = longest_first; at < length; at++)
		if (try_ending_at(pattern, index, text, text.at + at, matcher))
			return true;
	return false;
}

static bool match_from(const struct pattern *pattern, size_t index, struct slice text,
		       struct matcher *matcher)
{
	for (;; index++) {
		const struct pattern_field *field = &pattern->fields[index];

		if (!starts_with(text, field->before))
			return false;
		text.at += slice_length(field->before);
		if (index == pattern->count) {
			slice_skip_spaces(&text);
			return text.at == text.end;
		}
		if (field->conversion == CONVERT_TEXT || field->conversion == CONVERT_COMM ||
		    field->conversion == CONVERT_QUOTED)
			return match_text(pattern, index, text, matcher);

		struct capture *capture = &matcher->captures[index];
		capture->text.at = text.at;
		if (!scan_field(field->conversion, &text, matcher, &capture->number))
			return false;
		capture->text.end = text.at;
		if (UNLIKELY(slice_starts_with(text, " (")) &&
		    slice_starts_with(capture->text, "0x"))
			skip_decimal_copy(&text);
	}
}

bool pattern_match(const struct pattern *pattern, struct slice text, struct matcher *matcher)
{
	matcher->tries_left = MOST_TRIES;
	return match_from(pattern, 0, text, matcher);
}
