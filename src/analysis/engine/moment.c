#include "analysis/engine/moment.h"

#include <ctype.h>

#include "base/text.h"

#define SECONDS_PER_DAY 86400
/* Nanoseconds since the epoch fit in 63 bits until 2262. */
#define LAST_SECOND (INT64_MAX / (int64_t)NS_PER_SECOND - SECONDS_PER_DAY)

bool duration_parse(const char *text, uint64_t default_unit_ns, uint64_t *ret_ns)
{
	static const struct {
		const char *names;
		uint64_t ns;
	} units[] = {
		{ "ns", 1 },
		{ "us µs μs", NS_PER_US },
		{ "ms", NS_PER_MS },
		{ "s", NS_PER_SECOND },
		{ "m min", 60 * NS_PER_SECOND },
		{ "h", 3600 * NS_PER_SECOND },
	};
	const char *suffix = text + strspn(text, "0123456789.");
	uint64_t unit_ns = *suffix ? 0 : default_unit_ns;

	for (size_t i = 0; *suffix && i < ARRAY_SIZE(units); i++)
		if (text_in_words(suffix, units[i].names))
			unit_ns = units[i].ns;
	if (text_equal(text, "0"))
		unit_ns = 1;
	return unit_ns && text_scan_decimal(&text, unit_ns, ret_ns) && text == suffix;
}

/* Exactly `digits` digits, at most `largest`, after `before` unless that is NUL. */
static bool scan_part(const char **text, char before, int digits, int largest, int *ret)
{
	const char *at = *text;

	if (before && *at++ != before)
		return false;
	for (*ret = 0; digits--; at++) {
		if (!isdigit((unsigned char)*at))
			return false;
		*ret = *ret * 10 + (*at - '0');
	}
	*text = at;
	return *ret <= largest;
}

static bool scan_zone(const char *text, struct moment *moment)
{
	int hours, minutes = 0;
	char sign = *text;

	moment->has_zone = *text;
	if (!*text || text_equal(text, "Z"))
		return true;
	if ((sign != '+' && sign != '-') || !scan_part(&text, sign, 2, 23, &hours))
		return false;
	if (*text && !scan_part(&text, *text == ':' ? ':' : 0, 2, 59, &minutes))
		return false;
	moment->zone_east_s = (hours * 3600 + minutes * 60) * (sign == '-' ? -1 : 1);
	return !*text;
}

static bool scan_time_of_day(const char *text, struct moment *moment)
{
	int hours, minutes;
	uint64_t ns = 0;

	if (!scan_part(&text, 0, 2, 23, &hours) || !scan_part(&text, ':', 2, 59, &minutes))
		return false;
	if (*text == ':') {
		text++;
		if (!text_scan_decimal(&text, NS_PER_SECOND, &ns) || ns >= 61 * NS_PER_SECOND)
			return false;
	}
	moment->kind = MOMENT_TIME_OF_DAY;
	moment->ns = (uint64_t)(hours * 3600 + minutes * 60) * NS_PER_SECOND + ns;
	return scan_zone(text, moment);
}

/* Nanoseconds since the epoch, or -1. */
static int64_t on_day(const struct tm *day, const struct moment *time_of_day)
{
	int seconds = (int)(time_of_day->ns / NS_PER_SECOND);
	struct tm when = { .tm_year = day->tm_year,
			   .tm_mon = day->tm_mon,
			   .tm_mday = day->tm_mday,
			   .tm_hour = seconds / 3600,
			   .tm_min = seconds / 60 % 60,
			   .tm_sec = seconds % 60,
			   .tm_isdst = -1 };
	int64_t since_epoch =
		time_of_day->has_zone ? timegm(&when) - time_of_day->zone_east_s : mktime(&when);

	if (since_epoch < 0 || since_epoch > LAST_SECOND)
		return -1;
	return since_epoch * (int64_t)NS_PER_SECOND + (int64_t)(time_of_day->ns % NS_PER_SECOND);
}

static bool scan_date(const char *text, struct moment *moment)
{
	int year, month, day;

	if (!scan_part(&text, 0, 4, 9999, &year) || !scan_part(&text, '-', 2, 12, &month) ||
	    !scan_part(&text, '-', 2, 31, &day) || (*text != ' ' && *text != 'T') ||
	    !scan_time_of_day(text + 1, moment))
		return false;

	struct tm date = { .tm_year = year - 1900, .tm_mon = month - 1, .tm_mday = day };
	int64_t ns = on_day(&date, moment);
	timegm(&date);
	*moment = (struct moment){ MOMENT_DATE, (uint64_t)ns };
	return ns >= 0 && date.tm_mday == day && date.tm_mon == month - 1;
}

bool moment_parse(const char *text, struct moment *ret)
{
	*ret = (struct moment){ MOMENT_TRACE_CLOCK };
	if (*text == '+') {
		ret->kind = MOMENT_FROM_START;
		return duration_parse(text + 1, NS_PER_SECOND, &ret->ns);
	}
	if (text_to_unsigned(text, &ret->ns)) {
		ret->kind = MOMENT_WHOLE_NUMBER;
		return true;
	}
	ret->has_unit = text[strspn(text, "0123456789.")];
	if (!strchr(text, ':'))
		return duration_parse(text, NS_PER_SECOND, &ret->ns);
	return scan_time_of_day(text, ret) || scan_date(text, ret);
}

/* The one nearest to the trace's start, so that a trace can cross midnight. */
static int64_t nearest_time_of_day(const struct moment *moment, int64_t begin_wall_ns)
{
	time_t begin = (time_t)(begin_wall_ns / (int64_t)NS_PER_SECOND + moment->zone_east_s);
	struct tm day = { 0 };

	(moment->has_zone ? gmtime_r : localtime_r)(&begin, &day);

	int64_t wall_ns = on_day(&day, moment);
	if (begin_wall_ns - wall_ns < SECONDS_PER_DAY / 2 * (int64_t)NS_PER_SECOND)
		return wall_ns;
	day.tm_mday++;
	return on_day(&day, moment);
}

static struct error *resolve_wall_clock(const struct moment *moment, const struct trace_info *info,
					uint64_t trace_begin_ns, uint64_t *ret_ns)
{
	int64_t begin_wall_ns = (int64_t)(trace_begin_ns + (uint64_t)info->wall_clock.offset_ns);
	int64_t wall_ns = (int64_t)moment->ns, ns;

	if (!info->wall_clock.is_known || begin_wall_ns < 0)
		return error_usage("%s: this trace has no wall clock; give a time from its start, "
				   "such as +1.5s",
				   info->path);
	if (moment->kind == MOMENT_TIME_OF_DAY)
		wall_ns = nearest_time_of_day(moment, begin_wall_ns);
	if (__builtin_sub_overflow(wall_ns, info->wall_clock.offset_ns, &ns))
		ns = INT64_MAX;
	*ret_ns = (uint64_t)MAX(ns, 0);
	return NULL;
}

/* Nobody names a time nearer to the clock's zero than to the trace, other than zero itself. */
static struct error *check_on_clock(const struct moment *moment, uint64_t time_ns,
				    uint64_t trace_begin_ns)
{
	bool is_in_seconds = moment->kind == MOMENT_WHOLE_NUMBER && moment->ns < NS_PER_MS;
	double seconds = (double)moment->ns / (is_in_seconds ? 1 : (double)NS_PER_SECOND);
	int decimals = is_in_seconds ? 0 : 9;

	for (uint64_t ns = moment->ns; decimals && ns % 10 == 0; ns /= 10)
		decimals--;
	if (!time_ns || time_ns >= (moment->has_unit ? trace_begin_ns : trace_begin_ns / 2))
		return NULL;
	return error_usage("a time without a plus is on the trace's own clock, where the first "
			   "event is at %.6f; did you mean '+%.*fs', from that event?",
			   (double)trace_begin_ns / (double)NS_PER_SECOND, decimals, seconds);
}

struct error *moment_resolve(const struct moment *moment, const struct trace_info *info,
			     uint64_t trace_begin_ns, uint64_t *ret_ns)
{
	uint64_t begin_s = trace_begin_ns / NS_PER_SECOND;

	switch (moment->kind) {
	case MOMENT_NONE:
		break;
	case MOMENT_FROM_START:
		*ret_ns = add_saturating(trace_begin_ns, moment->ns);
		break;
	case MOMENT_WHOLE_NUMBER:
	case MOMENT_TRACE_CLOCK:
		*ret_ns = moment->ns;
		if (moment->kind == MOMENT_WHOLE_NUMBER && begin_s && moment->ns >= begin_s &&
		    moment->ns < begin_s + SECONDS_PER_DAY)
			*ret_ns *= NS_PER_SECOND;
		return check_on_clock(moment, *ret_ns, trace_begin_ns);
	default:
		return resolve_wall_clock(moment, info, trace_begin_ns, ret_ns);
	}
	return NULL;
}
