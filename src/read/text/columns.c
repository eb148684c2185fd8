#include "read/text/columns.h"

#include "read/event.h"

/* The columns before the time are wider than this, so a colon before it is a name's. */
#define COMM_WIDTH 16
#define LATENCY_COMM_WIDTH 8
#define MOST_COLUMNS_BYTES 512
#define MOST_FLAGS 8

ALWAYS_INLINE bool drop_time(struct slice *text, struct columns *columns)
{
	static const uint32_t ns_per_unit[] = { 0,     100000000, 10000000, 1000000, 100000,
						10000, 1000,	  100,	    10,	     1 };
	uint64_t fraction, seconds;
	unsigned digits = drop_number(text, 18, &fraction);

	columns->counts_ticks = false;
	if (UNLIKELY(!digits)) {
		/* The kernel's latency form: "123us", then a mark for the delay that follows. */
		text->end -= text->end > text->at;
		if (!slice_drop(text, "s") || !slice_drop(text, "u") ||
		    !drop_number(text, 15, &fraction))
			return false;
		columns->time_ns = fraction * NS_PER_US;
	} else if (LIKELY(slice_drop(text, "."))) {
		if (digits > 9 || !drop_number(text, 10, &seconds) ||
		    seconds >= INT64_MAX / NS_PER_SECOND)
			return false;
		columns->time_ns = seconds * NS_PER_SECOND + fraction * ns_per_unit[digits];
	} else {
		columns->time_ns = fraction;
		columns->counts_ticks = true;
	}
	if (text->end > text->at && text->end[-1] != ' ' && text->end[-1] != ']')
		return false;
	slice_trim_end(text);
	return true;
}

ALWAYS_INLINE bool drop_cpu(struct slice *text, uint32_t *ret)
{
	struct slice rest = *text;
	uint64_t cpu;

	if (!slice_drop(&rest, "]") || !drop_number(&rest, 4, &cpu) || !slice_drop(&rest, "[") ||
	    cpu >= MOST_CPUS)
		return false;
	slice_trim_end(&rest);
	*text = rest;
	*ret = (uint32_t)cpu;
	return true;
}

ALWAYS_INLINE struct slice drop_flags(struct slice *text)
{
	const char *end = text->end;

	while (text->end > text->at && text->end[-1] != ' ' && text->end[-1] != ']')
		text->end--;

	struct slice flags = { text->end, end };
	slice_trim_end(text);
	return flags;
}

/* Kernels differ in how many flags there are, but no other flag uses these letters. */
ALWAYS_INLINE uint8_t context_from_flags(struct slice flags)
{
	static const uint8_t meanings[256] = { ['h'] = EVENT_IN_HARDIRQ,
					       ['s'] = EVENT_IN_SOFTIRQ,
					       ['H'] = EVENT_IN_HARDIRQ | EVENT_IN_SOFTIRQ,
					       ['z'] = EVENT_IN_NMI,
					       ['Z'] = EVENT_IN_NMI | EVENT_IN_HARDIRQ };
	uint8_t context = EVENT_KNOWS_CONTEXT;

	for (; flags.at < flags.end; flags.at++)
		context |= meanings[(uint8_t)*flags.at];
	return context;
}

/* "(  123)", or dashes if the kernel did not know. */
static bool drop_process_id(struct slice *text, int32_t *ret)
{
	uint64_t pid;

	if (drop_number(text, 9, &pid) && pid)
		*ret = (int32_t)pid;
	while (slice_drop(text, "-") || slice_drop(text, " "))
		;
	if (!slice_drop(text, "("))
		return false;
	slice_trim_end(text);
	return true;
}

ALWAYS_INLINE void take_comm(struct slice text, size_t width, struct columns *columns)
{
	if (UNLIKELY(slice_length(text) > width + 2) && *(text.end - width - 2) == ':') {
		columns->instance = (struct slice){ text.at, text.end - width - 2 };
		slice_skip_spaces(&columns->instance);
		text.at = text.end - width;
	}
	slice_skip_spaces(&text);
	/* <idle>, <...> and <1234> stand for a name that is not known. */
	if (slice_length(text) < width && !(slice_starts_with(text, "<") && text.end[-1] == '>'))
		columns->comm = text;
}

ALWAYS_INLINE bool parse_ftrace_task(struct slice text, struct columns *columns)
{
	size_t comm_width = COMM_WIDTH;
	uint64_t number;

	if (!drop_cpu(&text, &columns->cpu)) {
		struct slice flags = drop_flags(&text);

		if (!drop_cpu(&text, &columns->cpu)) {
			if (!scan_integer(&flags, &number) || number >= MOST_CPUS)
				return false;
			columns->cpu = (uint32_t)number;
			comm_width = LATENCY_COMM_WIDTH;
		}
		if (slice_length(flags) < 3 || slice_length(flags) > MOST_FLAGS)
			return false;
		columns->flags = context_from_flags(flags);
	}
	if (slice_drop(&text, ")") && !drop_process_id(&text, &columns->pid))
		return false;
	if (!drop_number(&text, 9, &number) || !slice_drop(&text, "-"))
		return false;
	columns->tid = (int32_t)number;
	take_comm(text, comm_width, columns);
	return true;
}

ALWAYS_INLINE bool drop_perf_id(struct slice *text, int32_t *ret)
{
	uint64_t id;

	if (!drop_number(text, 9, &id))
		return false;
	*ret = slice_drop(text, "-") ? NO_TID : (int32_t)id;
	return true;
}

/* The tod and misc columns, which lie between the CPU and the time. */
static void drop_date_and_mode(struct slice *text)
{
	struct slice rest = *text, word = drop_flags(&rest);

	if (slice_length(word) > 9 && word.at[2] == ':' && word.at[5] == ':' && word.at[8] == '.') {
		drop_flags(&rest);
		*text = rest;
		word = drop_flags(&rest);
	}
	while (word.at < word.end && strchr("KUHGgMESp", *word.at))
		word.at++;
	if (word.at == word.end && rest.end > rest.at &&
	    (rest.end[-1] == ']' || is_digit(rest.end[-1])))
		*text = rest;
}

/* perf script -L prints "tid cpu". Without a CPU, the last number is a tid, which is wider. */
static bool drop_bare_cpu(struct slice *text, uint32_t *ret)
{
	struct slice rest = *text, before;
	uint64_t cpu, id;

	if (!drop_number(&rest, 4, &cpu) || cpu >= MOST_CPUS || !slice_drop(&rest, " "))
		return false;
	slice_trim_end(&rest);
	before = rest;
	if (!drop_number(&before, 9, &id))
		return false;
	slice_drop(&before, "-");
	if (slice_drop(&before, "/") ? !drop_number(&before, 9, &id) : text->end - rest.end > 5)
		return false;
	slice_drop(&before, "-");
	if (before.end > before.at && before.end[-1] != ' ')
		return false;
	*text = rest;
	*ret = (uint32_t)cpu;
	return true;
}

/* Every column is optional. perf prints -1 for a task that has already been reaped. */
ALWAYS_INLINE bool parse_perf_task(struct slice text, struct columns *columns)
{
	size_t comm_width = SIZE_MAX;
	int32_t tid, pid = NO_TID;

	if (UNLIKELY(!drop_cpu(&text, &columns->cpu))) {
		drop_date_and_mode(&text);
		if (!drop_cpu(&text, &columns->cpu) && drop_bare_cpu(&text, &columns->cpu))
			comm_width = LATENCY_COMM_WIDTH;
	}
	if (!drop_perf_id(&text, &tid) || (slice_drop(&text, "/") && !drop_perf_id(&text, &pid)) ||
	    (text.end > text.at && text.end[-1] != ' '))
		return columns->cpu != NO_CPU;
	columns->tid = tid;
	columns->pid = tid == NO_TID ? NO_TID : pid;
	slice_trim_end(&text);
	slice_skip_spaces(&text);
	if (!slice_starts_with(text, ":") && slice_length(text) < comm_width)
		columns->comm = text;
	return true;
}

ALWAYS_INLINE struct slice take_name(struct slice *text)
{
	const char *begin = text->at;

	while (text->at < text->end &&
	       (is_word_character(*text->at) || *text->at == '.' || *text->at == '-'))
		text->at++;
	return (struct slice){ begin, text->at };
}

/* What sym-offset and sym-addr add to a function: "+0x1b/0x40 [module] <ffffffff81000000>". */
static void skip_symbol_details(struct slice *text)
{
	uint64_t number;

	if (slice_accept(text, "+") && scan_hex(text, &number) && slice_accept(text, "/"))
		scan_hex(text, &number);
	if (slice_accept(text, " [")) {
		take_name(text);
		slice_accept(text, "]");
	}

	struct slice rest = *text;
	if (slice_accept(&rest, " <") && scan_hex(&rest, &number) && slice_accept(&rest, ">"))
		*text = rest;
}

/* What the kernel prints without an event's name. */
static void parse_unnamed_event(struct slice text, struct slice rest, struct columns *columns)
{
	columns->payload = text;
	if (slice_starts_with(columns->name, "sys_")) {
		if (slice_ends_with(rest, ")") && slice_accept(&rest, "("))
			columns->shape = SHAPE_CALL_ENTRY;
		else if (slice_accept(&rest, " -> "))
			columns->shape = SHAPE_CALL_EXIT;
	}
	if (columns->shape != SHAPE_PLAIN) {
		rest.end -= columns->shape == SHAPE_CALL_ENTRY;
		columns->name.at += strlen("sys_");
		columns->payload = rest;
		return;
	}

	skip_symbol_details(&rest);
	if (columns->name.at < columns->name.end && slice_accept(&rest, ": "))
		columns->payload = rest;
	else if (slice_starts_with(text, "<stack trace"))
		columns->name = slice_of("kernel_stack");
	else if (slice_starts_with(text, "<user stack trace"))
		columns->name = slice_of("user_stack");
	else if (slice_starts_with(text, "UNKNOWN TYPE "))
		columns->name = slice_of("unknown");
	else if (slice_find(text, " <-"))
		columns->name = slice_of("function");
	else
		columns->shape = SHAPE_UNNAMED;
}

ALWAYS_INLINE bool parse_ftrace_event(struct slice text, struct columns *columns)
{
	/* trace-cmd report --ts-diff */
	if (UNLIKELY(slice_starts_with(text, "(+"))) {
		slice_take_word(&text);
		slice_skip_spaces(&text);
	}

	struct slice rest = text;
	columns->name = take_name(&rest);
	if (UNLIKELY(rest.at == text.at || !slice_accept(&rest, ":"))) {
		parse_unnamed_event(text, rest, columns);
		return true;
	}
	if (rest.at < rest.end && *rest.at != ' ' && *rest.at != '\t')
		return false;
	slice_skip_spaces(&rest);
	columns->payload = rest;
	return true;
}

/* As in cycles:ppp. */
static bool is_modifiers(struct slice text)
{
	if (slice_length(text) > 5)
		return false;
	for (; text.at < text.end; text.at++)
		if (!strchr("ukhpPGHISDW", *text.at))
			return false;
	return true;
}

ALWAYS_INLINE bool parse_perf_event(struct slice text, struct columns *columns)
{
	struct slice word = slice_take_word(&text);

	/* The period. */
	if (word.at < word.end && is_digit(*word.at) && is_digit(word.end[-1])) {
		slice_skip_spaces(&text);
		word = slice_take_word(&text);
	}
	slice_skip_spaces(&text);
	columns->payload = text;
	if (UNLIKELY(slice_accept(&word, "PERF_RECORD_") || slice_is(word, "metric:"))) {
		columns->shape = SHAPE_RECORD;
		columns->name = take_name(&word);
		return true;
	}
	if (!slice_drop(&word, ":") || word.at == word.end)
		return false;

	const char *colon = memchr(word.at, ':', slice_length(word));
	struct slice after = { colon ? colon + 1 : word.end, word.end };
	columns->name = take_name(&after);
	if (is_modifiers(columns->name)) {
		columns->shape = SHAPE_SAMPLE;
		columns->name = (struct slice){ word.at, colon ?: word.end };
	}
	return columns->name.at < columns->name.end;
}

bool columns_parse(struct slice line, enum text_family family, struct columns *ret)
{
	const char *limit = line.at + MIN(slice_length(line), MOST_COLUMNS_BYTES);

	if (slice_length(line) <= COMM_WIDTH)
		return false;
	for (const char *colon = line.at + COMM_WIDTH;
	     (colon = memchr(colon, ':', (size_t)(limit - colon))); colon++) {
		struct slice before = { line.at, colon }, after = { colon + 1, line.end };

		if (!slice_accept(&after, " ") || !drop_time(&before, ret))
			continue;
		slice_skip_spaces(&after);
		ret->instance = ret->comm = (struct slice){ line.at, line.at };
		ret->tid = ret->pid = NO_TID;
		ret->cpu = NO_CPU;
		ret->flags = 0;
		ret->shape = SHAPE_PLAIN;
		if (family == FAMILY_FTRACE
			    ? parse_ftrace_task(before, ret) && parse_ftrace_event(after, ret)
			    : !ret->counts_ticks && parse_perf_task(before, ret) &&
				      parse_perf_event(after, ret))
			return true;
	}
	return false;
}

bool columns_parse_any(struct slice line, enum text_family *ret_family, struct columns *ret)
{
	/* Without a tid, perf's columns would also fit a line of ftrace's that has no flags. */
	*ret_family = FAMILY_PERF;
	if (columns_parse(line, FAMILY_PERF, ret) &&
	    (ret->tid != NO_TID || ret->shape != SHAPE_SAMPLE || slice_find(line, ":-1 ")))
		return true;
	*ret_family = FAMILY_FTRACE;
	return columns_parse(line, FAMILY_FTRACE, ret);
}

bool columns_parse_loss(struct slice line, uint32_t *ret_cpu, uint64_t *ret_events)
{
	uint64_t cpu;

	/* An instance's name can come first. */
	line.at = slice_find(line, "CPU:");
	if (!line.at || !slice_accept(&line, "CPU:") || !scan_integer(&line, &cpu) ||
	    cpu >= MOST_CPUS || !slice_accept(&line, " ["))
		return false;
	slice_accept(&line, "LOST ");
	*ret_cpu = (uint32_t)cpu;
	if (!scan_integer(&line, ret_events) || (int64_t)*ret_events < 0)
		*ret_events = 0;
	slice_skip_spaces(&line);
	return slice_starts_with(line, "EVENTS");
}
