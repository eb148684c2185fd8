#include "read/text/extras.h"

/* Of perf's addr, data_src, weight, phys_addr and the like; ip has a space more. */
#define NUMBER_WIDTH 16
/* Of those that fill that width. No decimal number looks like them. */
#define LOWEST_KERNEL_ADDRESS (UINT64_C(0xc) << 60)

static bool starts_with_any(struct slice text, const char *const *prefixes)
{
	for (; *prefixes; prefixes++)
		if (slice_starts_with(text, *prefixes))
			return true;
	return false;
}

static bool starts_with_perf_field(struct slice text)
{
	static const char *const labels[] = { " ABI:", " ilen: ", " insn: ", " IPC: ", NULL };
	struct slice rest = text;
	uint64_t number;

	slice_skip_spaces(&rest);
	if (scan_hex(&rest, &number) && (rest.at == rest.end || *rest.at == ' '))
		return slice_starts_with(text, "  ")
			       ? rest.at - text.at >= NUMBER_WIDTH
			       : number >= LOWEST_KERNEL_ADDRESS && text.at[2] != 'x';
	return starts_with_any(text, labels);
}

/* " 4K", or " N/A". */
static void drop_page_size(struct slice *text)
{
	struct slice rest = *text;
	uint64_t size;

	if (slice_ends_with(rest, " N/A"))
		text->end -= strlen(" N/A");
	else if ((slice_drop(&rest, "K") || slice_drop(&rest, "M") || slice_drop(&rest, "G")) &&
		 drop_number(&rest, 3, &size) && slice_drop(&rest, " "))
		*text = rest;
}

static void cut_perf_fields(struct slice *text)
{
	for (const char *at = text->at; at < text->end; at++)
		if (*at == ' ' && starts_with_perf_field((struct slice){ at, text->end }))
			text->end = at;
	drop_page_size(text);
	drop_page_size(text);
}

/* " Latency: 90.640 usecs" of -w, then " [12794:0x2bc:64]" of --debug. */
static void cut_trace_cmd_notes(struct slice *text)
{
	const char *bracket = memrchr(text->at, '[', slice_length(*text));
	struct slice rest = { bracket ? bracket + 1 : text->end, text->end };
	uint64_t number;

	if (scan_integer(&rest, &number) && slice_accept(&rest, ":0x") &&
	    scan_hex(&rest, &number) && slice_accept(&rest, ":") && scan_integer(&rest, &number) &&
	    slice_is(rest, "]")) {
		text->end = bracket;
		slice_drop(text, " ");
	}
	if (slice_ends_with(*text, " usecs"))
		text->end = slice_find(*text, " Latency: ") ?: text->end;
}

bool extras_cut_trailer(struct columns *columns, enum text_family family)
{
	struct slice text = columns->payload;

	if (family == FAMILY_FTRACE) {
		cut_trace_cmd_notes(&text);
	} else {
		/* An event with no text of its own has lost the first field's padding. */
		while (text.at[-1] == ' ' && text.at[-2] == ' ')
			text.at--;
		cut_perf_fields(&text);
	}
	if (text.end == columns->payload.end)
		return false;
	columns->payload.end = MAX(text.end, columns->payload.at);
	return true;
}

bool extras_is_source_line(struct slice line)
{
	uint64_t number;

	if (!slice_accept(&line, "  ") || slice_starts_with(line, " ") || slice_find(line, ": "))
		return false;
	slice_drop(&line, " (inlined)");
	return slice_ends_with(line, "]") || slice_ends_with(line, ")") ||
	       (drop_number(&line, 10, &number) && slice_ends_with(line, ":"));
}

bool extras_is_line(struct slice line, enum text_family family)
{
	/* A round's end, the srccode field, and decoded instructions. */
	static const char *const of_perf[] = { "PERF_RECORD_", "|", "\t", NULL };
	/* The summary of -w, and the last words of -V. */
	static const char *const of_trace_cmd[] = {
		"Average wakeup latency: ", "Maximum Latency: ",	  "Minimum Latency: ",
		"RT task timings:",	    "removing override handler ", NULL
	};
	struct slice rest = line;

	if (family == FAMILY_FTRACE)
		return starts_with_any(line, of_trace_cmd) ||
		       slice_find(line, " [SUBBUFFER START]") ||
		       slice_find(line, " TIME EXTEND: ") || slice_find(line, " TIME STAMP: ") ||
		       slice_find(line, " PADDING: ");
	/* The fields that follow a stack or a source line are not on the event's line. */
	cut_perf_fields(&rest);
	return rest.at == rest.end || starts_with_any(line, of_perf) || extras_is_source_line(rest);
}
