#include "base/warnings.h"

#include "base/buffer.h"
#include "base/text.h"

/* A badly damaged trace could otherwise give a warning for each packet. */
#define MOST_WARNINGS_PER_CODE 8

static void add(warning_list *list, const char *code, const char *message, bool is_damage)
{
	size_t same_code = 0;

	VEC_FOR_EACH(warning, list) {
		if (text_equal(warning->message, message))
			return;
		same_code += text_equal(warning->code, code);
	}
	if (same_code > MOST_WARNINGS_PER_CODE)
		return;
	if (same_code == MOST_WARNINGS_PER_CODE)
		message = "more warnings of the same kind are left out";
	VEC_PUSH(list, (struct warning){ code, memory_copy_text(message), is_damage });
}

void warn_about(warning_list *list, const char *code, const char *format, ...)
{
	CLEANUP(buffer_deinit) struct buffer message = { 0 };

	BUFFER_ADD_VARIADIC(&message, format);
	add(list, code, buffer_text(&message), false);
}

void warn_of_damage(warning_list *list, const char *code, const char *format, ...)
{
	CLEANUP(buffer_deinit) struct buffer message = { 0 };

	BUFFER_ADD_VARIADIC(&message, format);
	add(list, code, buffer_text(&message), true);
}

void warning_list_append(warning_list *list, const warning_list *from)
{
	VEC_FOR_EACH(warning, from)
		add(list, warning->code, warning->message, warning->is_damage);
}

bool warning_list_has_damage(const warning_list *list)
{
	VEC_FOR_EACH(warning, list)
		if (warning->is_damage)
			return true;
	return false;
}

void warning_list_deinit(warning_list *list)
{
	VEC_FOR_EACH(warning, list)
		free(warning->message);
	VEC_FREE(list);
}
