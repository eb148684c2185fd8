#include "dropin/lttng/layout/words.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <time.h>

#include "base/utf8.h"
#include "output/escape.h"

#define DATE_LENGTH (sizeof("2026-01-31 ") - 1)
#define FRACTION_DIGITS 9

struct word format_word(const char *format, ...)
{
	struct word word;
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(word.text, sizeof(word.text), format, arguments);
	va_end(arguments);
	return word;
}

struct word count_word(uint64_t count)
{
	return format_word("%" PRIu64, count);
}

struct word signed_word(int64_t number)
{
	return format_word("%" PRId64, number);
}

struct word id_word(int64_t id)
{
	return id < 0 ? (struct word){ "N/A" } : signed_word(id);
}

struct word microseconds_word(double ns)
{
	return isnan(ns) ? (struct word){ "?" } : format_word("%.3f", ns / (double)NS_PER_US);
}

struct word size_word(uint64_t bytes)
{
	unsigned power = bytes ? (63 - (unsigned)__builtin_clzll(bytes)) / 10 : 0;

	if (!power)
		return format_word("%" PRIu64 "   B", bytes);
	return format_word("%.2f %ciB", ldexp((double)bytes, -10 * (int)power), " KMGTPE"[power]);
}

struct word task_word(const char *comm, int64_t tid)
{
	return format_word("%.48s (%s)", comm ?: "", id_word(tid).text);
}

static struct word second_word(const struct calendar *calendar, uint64_t trace_ns)
{
	time_t second = (time_t)(calendar_ns(calendar, trace_ns) / NS_PER_SECOND);
	struct tm parts = { 0 };
	struct word word = { 0 };

	(calendar->is_utc ? gmtime_r : localtime_r)(&second, &parts);
	strftime(word.text, sizeof(word.text), "%Y-%m-%d %H:%M:%S.", &parts);
	return word;
}

bool calendar_is_first_day(struct calendar *calendar, uint64_t trace_ns)
{
	uint64_t second = calendar_ns(calendar, trace_ns) / NS_PER_SECOND;

	if (second != calendar->second || !*calendar->date.text) {
		calendar->second = second;
		calendar->date = second_word(calendar, trace_ns);
		calendar->is_first_day =
			memcmp(calendar->date.text,
			       second_word(calendar, calendar->trace_begin_ns).text,
			       DATE_LENGTH) == 0;
	}
	return calendar->is_first_day;
}

struct word date_word(struct calendar *calendar, uint64_t trace_ns)
{
	calendar->is_multi_day |= !calendar_is_first_day(calendar, trace_ns);

	struct word word = calendar->date;
	char *fraction = word.text + strlen(word.text);
	uint64_t ns = calendar_ns(calendar, trace_ns);

	for (int digit = FRACTION_DIGITS; digit--; ns /= 10)
		fraction[digit] = (char)('0' + ns % 10);
	return word;
}

static struct word without_date(struct word word)
{
	memmove(word.text, word.text + DATE_LENGTH, sizeof(word.text) - DATE_LENGTH);
	return word;
}

struct word time_of_day_word(struct calendar *calendar, uint64_t trace_ns)
{
	return without_date(date_word(calendar, trace_ns));
}

struct word time_word(struct calendar *calendar, uint64_t trace_ns)
{
	struct word word = date_word(calendar, trace_ns);

	return calendar->is_multi_day ? word : without_date(word);
}

static void add_padded(struct buffer *into, const char *text, size_t width, bool pads_left)
{
	size_t start = into->size;

	add_printable(into, text);

	size_t characters = count_characters(into->data + start, into->data + into->size);
	if (characters >= width)
		return;

	size_t padding = width - characters;
	char *blanks = buffer_reserve(into, padding);
	if (pads_left) {
		blanks = into->data + start;
		memmove(blanks + padding, blanks, into->size - start);
	}
	memset(blanks, ' ', padding);
	into->size += padding;
}

void add_layout(struct buffer *into, const char *layout, ...)
{
	va_list texts;

	va_start(texts, layout);
	for (; *layout; layout++) {
		if (*layout != '{') {
			buffer_add_char(into, *layout);
			continue;
		}

		char side = *++layout;
		size_t width = 0;
		for (layout += side != '}'; *layout != '}'; layout++)
			width = width * 10 + (size_t)(*layout - '0');
		add_padded(into, va_arg(texts, const char *) ?: "", width, side == '>');
	}
	va_end(texts);
}
