/* What a report must say about its own reliability. A zeroed list is empty. */
#pragma once

#include "base/vec.h"

struct warning {
	const char *code; /* stable, for scripts */
	char *message;
	bool is_damage; /* events were lost or unreadable: --strict fails */
};

typedef VEC(struct warning) warning_list;

/* Both ignore a warning that the list already has. `code` is a literal. */
void warn_about(warning_list *list, const char *code, const char *format, ...) PRINTF_LIKE(3, 4);
void warn_of_damage(warning_list *list, const char *code, const char *format, ...)
	PRINTF_LIKE(3, 4);

void warning_list_append(warning_list *list, const warning_list *from);
bool warning_list_has_damage(const warning_list *list);
void warning_list_deinit(warning_list *list);
