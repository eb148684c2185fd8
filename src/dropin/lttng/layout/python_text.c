#include "dropin/lttng/layout/python_text.h"

void add_python_text(struct buffer *into, const struct datum *datum)
{
	size_t before = into->size;

	if (datum->text || !datum->kind) {
		buffer_add_text(into, datum->text ?: "None");
	} else if (datum->kind == DATUM_NEGATIVE) {
		buffer_add_signed(into, (int64_t)datum->integer);
	} else if (datum->kind == DATUM_UNSIGNED) {
		buffer_add_unsigned(into, datum->integer);
	} else {
		datum_add_real(into, datum->real);
		buffer_add_text(into, strpbrk(buffer_text(into) + before, ".en") ? "" : ".0");
	}
}

void add_python_literal(struct buffer *into, const struct datum *datum)
{
	static const char controls[] = "\n\r\t", letters[] = "nrt";

	if (!datum->text) {
		add_python_text(into, datum);
		return;
	}

	char quote = strchr(datum->text, '\'') && !strchr(datum->text, '"') ? '"' : '\'';
	buffer_add_char(into, quote);
	for (const char *at = datum->text; *at; at++) {
		if (*at == quote || *at == '\\')
			buffer_format(into, "\\%c", *at);
		else if (strchr(controls, *at))
			buffer_format(into, "\\%c", letters[strchr(controls, *at) - controls]);
		else if ((unsigned char)*at < ' ' || *at == 0x7f)
			buffer_format(into, "\\x%02x", (unsigned)*at);
		else
			buffer_add_char(into, *at);
	}
	buffer_add_char(into, quote);
}
