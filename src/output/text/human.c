#include "output/text/human.h"

#include <inttypes.h>

#include "output/escape.h"

void add_emphasis(struct buffer *into, const struct style *style, enum emphasis emphasis)
{
	static const char *const codes[] = { "\033[1m", "\033[2m", "\033[36m", "\033[0m" };

	if (style->colour)
		buffer_add_text(into, codes[emphasis]);
}

static void add_seconds(struct buffer *into, uint64_t ns)
{
	buffer_format(into, "%" PRIu64 ".%09" PRIu64, ns / NS_PER_SECOND, ns % NS_PER_SECOND);
}

void add_time(struct buffer *into, const struct style *style, uint64_t ns)
{
	buffer_add_char(into, '+');
	add_seconds(into, ns - MIN(ns, style->origin_ns));
}

void add_bar(struct buffer *into, const struct style *style, double fraction, size_t width)
{
	static const char *const eighths[] = { "", "▏", "▎", "▍", "▌", "▋", "▊", "▉" };
	size_t steps = style->unicode ? 8 : 1;
	size_t filled = (size_t)(MAX(MIN(fraction, 1), 0) * (double)(width * steps) + 0.5);

	add_emphasis(into, style, EMPHASIS_BAR);
	buffer_repeat(into, style->unicode ? "█" : "#", filled / steps);
	buffer_add_text(into, eighths[filled % steps]);
	add_emphasis(into, style, EMPHASIS_END);
	buffer_repeat(into, " ", width - (filled + steps - 1) / steps);
}

static void add_sparkline(struct buffer *into, const struct style *style, const struct value *list)
{
	static const char *const levels[2][8] = { { "_", ".", ":", "-", "=", "+", "*", "#" },
						  { "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█" } };
	uint64_t most = 1;

	for (const struct value *point = list + 1; point->type != VALUE_END; point++)
		most = MAX(most, point->integer);
	for (const struct value *point = list + 1; point->type != VALUE_END; point++) {
		double height = (double)point->integer / (double)most;

		buffer_add_text(into, levels[style->unicode][(int)(height * 7 + 0.49)]);
	}
}

static void add_scalar(struct buffer *into, const struct value *value)
{
	if (value->type == VALUE_SIGNED) {
		buffer_add_signed(into, (int64_t)value->integer);
	} else if (value->type == VALUE_UNSIGNED) {
		buffer_add_unsigned(into, value->integer);
	} else if (value->type == VALUE_HEX) {
		buffer_format(into, "0x%" PRIx64, value->integer);
	} else if (value->type == VALUE_REAL) {
		buffer_format(into, "%g", value->real);
	} else {
		buffer_add_char(into, '"');
		add_printable(into, value->text);
		buffer_add_char(into, '"');
	}
}

/* Adds what is inside a structure or list, and returns the item after it. */
static const struct value *add_members(struct buffer *into, const struct value *outer)
{
	const struct value *value = value_next(outer);

	for (const char *gap = ""; value->type != VALUE_END; gap = " ") {
		buffer_add_text(into, gap);
		if (value->name && outer->type == VALUE_STRUCT) {
			add_printable(into, value->name);
			buffer_add_char(into, '=');
		}
		if (value->type == VALUE_STRUCT || value->type == VALUE_LIST) {
			const char *brackets = value->type == VALUE_STRUCT ? "{}" : "[]";

			buffer_add_char(into, brackets[0]);
			value = add_members(into, value);
			buffer_add_char(into, brackets[1]);
		} else {
			add_scalar(into, value);
			value = value_next(value);
		}
	}
	return value_next(value);
}

static void add_magnitude(struct buffer *into, const struct style *style,
			  const struct column *column, uint64_t value)
{
	switch (column->unit) {
	case UNIT_ADDRESS:
		buffer_format(into, "0x%" PRIx64, value);
		break;
	case UNIT_TIMESTAMP:
		if (column->on_trace_clock)
			add_seconds(into, value);
		else
			add_time(into, style, value);
		break;
	case UNIT_NS:
		add_duration(into, value);
		break;
	case UNIT_BYTES:
		add_size(into, value);
		break;
	case UNIT_ID:
		buffer_add_unsigned(into, value);
		break;
	default:
		add_count(into, value);
	}
}

void add_human_cell(struct buffer *into, const struct style *style, const struct column *column,
		    struct cell cell)
{
	bool negative = cell.type == CELL_SIGNED && (int64_t)cell.integer < 0;

	switch (cell.type) {
	case CELL_UNSIGNED:
	case CELL_SIGNED:
		buffer_add_text(into, negative ? "-" : "");
		add_magnitude(into, style, column, negative ? -cell.integer : cell.integer);
		break;
	case CELL_REAL:
		if (column->unit == UNIT_RATIO)
			buffer_format(into, "%.1f%%", cell.real * 100);
		else
			buffer_format(into, "%.2f", cell.real);
		break;
	case CELL_TEXT:
		add_printable(into, cell.text);
		break;
	case CELL_VALUE:
		if (column->unit == UNIT_SERIES)
			add_sparkline(into, style, cell.value);
		else
			add_members(into, cell.value);
		break;
	default:
		buffer_add_char(into, '-');
	}
}

void end_line(struct buffer *into)
{
	while (into->size && into->data[into->size - 1] == ' ')
		into->size--;
	buffer_add_char(into, '\n');
}
