/* The terminal, under ncurses. It is given back as it was, however the process ends. */
#pragma once

#include "base/error.h"

enum ink {
	INK_PLAIN,
	INK_TITLE,
	INK_QUIET,
	INK_HEADING,
	INK_SORTED_HEADING,
	INK_SELECTED,
	INK_ALARM,
};

struct error *console_open(void);
/* Does nothing unless it is open. */
void console_close(void);

/* Fills a line from a column on with printable text, as far as that fits. */
void console_put(int line, int column, enum ink ink, const char *text);
