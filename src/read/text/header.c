#include "read/text/header.h"

#include <stdio.h>
#include <strings.h>

#include "base/file.h"
#include "base/text.h"
#include "base/utf8.h"
#include "read/container/foreign.h"

#define START_BYTES 4096
#define END_BYTES MIB

bool text_is_html(struct slice head)
{
	slice_accept(&head, BYTE_ORDER_MARK);
	while (head.at < head.end && (uint8_t)*head.at <= ' ')
		head.at++;
	return slice_length(head) >= 14 && (strncasecmp(head.at, "<!doctype html", 14) == 0 ||
					    strncasecmp(head.at, "<html", 5) == 0);
}

/* The page holds a viewer, then the kernel's text: as it is, or in older pages as a string. */
static struct error *find_text_in_page(struct text_range *range)
{
	CLEANUP(lines_deinit) struct lines lines = { 0 };
	enum line_ending ending;
	struct slice line;
	uint64_t begin, end;

	TRY(find_in_file(range->path, 0, "\n# tracer: ", &begin));
	if (begin == NOT_FOUND)
		return error_new("%s: this is an HTML page with no ftrace text in it, so it is not "
				 "systrace's output",
				 range->path);
	range->begin = begin + 1;
	lines_init(&lines, range);
	TRY(lines_next(&lines, &line, &ending));
	range->is_quoted = slice_ends_with(line, "\\n\\");
	TRY(find_in_file(range->path, begin, range->is_quoted ? "\\n\";" : "</script>", &end));
	range->end = MIN(range->end, end);
	range->has_closing_mark = end != NOT_FOUND;
	return NULL;
}

static struct error *find_text(const char *path, struct trace_info *info, struct text_range *ret)
{
	CLEANUP(file_deinit) struct file file = { 0 };
	CLEANUP(buffer_deinit) struct buffer bytes = { 0 };

	TRY(file_open(path, &file));
	TRY(file_read_into(&file, 0, START_BYTES, &bytes));

	const char *text = buffer_text(&bytes);
	struct slice start = { text, text + bytes.size };
	*ret = (struct text_range){
		path, slice_starts_with(start, BYTE_ORDER_MARK) ? strlen(BYTE_ORDER_MARK) : 0,
		file.size_bytes
	};
	info->size_bytes = file.size_bytes;
	info->format = text_is_html(start) ? "systrace" : "ftrace-text";
	if (slice_find(start, "TRACE:\nx\x9c") || slice_find(start, "TRACE:\r\nx\x9c"))
		return error_new("%s: this is the compressed output of 'atrace -z'; unpack it with "
				 "'systrace --from-file', or record without -z",
				 path);
	if (slice_find(start, "\r") && !slice_find(start, "\n"))
		return error_new("%s: its lines end with carriage returns alone; convert them with "
				 "\"tr '\\r' '\\n'\"",
				 path);
	return text_is_html(start) ? find_text_in_page(ret) : NULL;
}

static bool number_after(struct slice line, const char *label, uint64_t *ret)
{
	line.at = slice_find(line, label);
	return line.at && slice_accept(&line, label) && scan_integer(&line, ret);
}

/* The lines of `perf script --header`. */
static void take_perf_line(struct slice line, struct trace_info *info)
{
	CLEANUP(freep) char *value = NULL;
	const char *mark = slice_find(line, " : ");

	if (!mark)
		return;
	value = memory_format("%.*s", (int)(line.end - mark - 3), mark + 3);
	if (slice_starts_with(line, "# hostname ")) {
		text_replace(&info->machine.hostname, value);
	} else if (slice_starts_with(line, "# os release ")) {
		machine_set_release(&info->machine, value);
	} else if (slice_starts_with(line, "# arch ")) {
		info->machine.arch = arch_from_name(value);
	} else if (slice_starts_with(line, "# perf version ")) {
		free(info->tracer);
		info->tracer = memory_format("perf %s", value);
	}
}

static void take_header_line(struct slice line, struct trace_info *info, struct text_header *header)
{
	uint64_t count, written;

	if (number_after(line, "#P:", &count) || number_after(line, "# nrcpus online : ", &count) ||
	    (slice_starts_with(line, "cpus=") && number_after(line, "cpus=", &count)))
		info->machine.cpu_count = count <= MOST_CPUS ? (uint32_t)count : 0;
	if (slice_starts_with(line, "cpus="))
		info->format = "trace-cmd-text";
	if (slice_starts_with(line, "CPU ") && slice_ends_with(line, " is empty"))
		header->idle_cpus++;
	if (slice_accept(&line, "# tracer: ")) {
		header->is_from_kernel = true;
		if (!slice_is(line, "nop"))
			snprintf(header->tracer, sizeof(header->tracer), "%.*s",
				 (int)slice_length(line), line.at);
	}
	if ((slice_accept(&line, "# entries-in-buffer/entries-written: ") ||
	     slice_accept(&line, "# latency: 0 us, #")) &&
	    scan_integer(&line, &count) && slice_accept(&line, "/") &&
	    scan_integer(&line, &written)) {
		header->announced_events = count;
		header->was_overwritten = written > count;
	}
	take_perf_line(line, info);
}

static struct error *take_first_event(const struct columns *columns, struct trace_info *info,
				      struct text_header *header)
{
	const struct text_range *events = &header->events;
	uint64_t mark;

	if (columns->counts_ticks)
		return error_wrap(
			tick_scale_from_user("such as counter, uptime or x86-tsc", &header->ticks),
			"%s", events->path);
	if (header->family != FAMILY_PERF)
		return NULL;
	info->format = "perf-script";
	/* The first round can be long, but a recording ends with a round's end. */
	TRY(find_in_file(events->path, events->end - MIN(events->end, END_BYTES), "\n" ROUND_MARK,
			 &mark));
	header->has_rounds = mark != NOT_FOUND;
	return NULL;
}

struct error *text_header_load(const char *path, struct trace_info *info, struct text_header *ret)
{
	CLEANUP(lines_deinit) struct lines lines = { 0 };
	uint64_t first_loss = NOT_FOUND;
	const char *unusable = NULL;

	TRY(find_text(path, info, &ret->events));
	lines_init(&lines, &ret->events);
	for (;;) {
		uint64_t offset = lines.offset, lost_events;
		enum line_ending ending;
		struct columns columns;
		struct slice line;
		uint32_t cpu;

		TRY(lines_next(&lines, &line, &ending));
		if (ending == LINE_NONE)
			break;
		if (columns_parse_any(line, &ret->family, &columns) &&
		    (columns.shape != SHAPE_UNNAMED || *ret->tracer)) {
			ret->events.begin = MIN(offset, first_loss);
			return take_first_event(&columns, info, ret);
		}
		if (columns_parse_loss(line, &cpu, &lost_events))
			first_loss = MIN(first_loss, offset);
		if (slice_find(line, ": cpus="))
			return error_new(
				"%s: this is 'trace-cmd report' of several files, whose CPUs "
				"and tasks would be mixed up; print each with one -i",
				path);
		unusable = unusable ?: describe_unusable_text(line.at, slice_length(line));
		take_header_line(line, info, ret);
	}
	if (unusable)
		return error_new("%s: this is %s", path, unusable);
	if (info->tracer)
		return error_new(
			"%s: this output of 'perf script' holds no events; print it without "
			"--header-only or a filter",
			path);
	if (text_equal(info->format, "trace-cmd-text"))
		return error_new("%s: this output of 'trace-cmd report' holds no events; print it "
				 "without --stat, --profile, --uname or a filter",
				 path);
	return error_new(
		"%s: this text trace holds no events, or prints them without their task "
		"and time, as ftrace does with its options raw, hex, bin or nocontext-info",
		path);
}
