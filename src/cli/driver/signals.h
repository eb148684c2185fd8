/*
 * How the process ends when it is not by returning. No loop polls for a signal: the handler
 * removes the temporary files and ends the process there and then.
 */
#pragma once

#include <signal.h>

/* Also makes a closed pipe, and the limit on a file's size, errors of write(). */
void signals_init(void);

/* From now on Ctrl-C prints these words on standard output, and is a success. */
void forgive_interrupt(const char *last_words);

/* This is called before a signal or a lack of memory ends us, so it must be safe in a handler. */
void set_terminal_restorer(void (*restore)(void));

/* From now on a request to stop only sets this flag. A second one ends us at once. */
const volatile sig_atomic_t *defer_stop(void);
