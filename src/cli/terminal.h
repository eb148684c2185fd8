/* The process's surroundings: signals, the terminal, and messages on standard error. */
#pragma once

#include <signal.h>

#include "base/warnings.h"
#include "output/human.h"

/* Points at the signal that asked us to stop, or 0. The first call starts catching them. */
const volatile sig_atomic_t *stop_signal(void);
/* If one came, dies by it, so that a shell stops its loop too. */
void obey_stop_signal(void);
/* Whether that signal came. It is then not obeyed. */
bool forgive_signal(int number);

#define PROGRESS_PERIOD_NS (100 * NS_PER_MS)
unsigned available_cpus(void);

bool stderr_has_colour(void);
struct style style_for_stdout(void);

/* "kblame: " and a printable line on standard error. */
void tell(const char *format, ...) PRINTF_LIKE(1, 2);
void tell_warnings(const warning_list *warnings, bool only_damage);

/* On a terminal only, and only once the work has lasted a moment. */
struct progress_bar {
	bool is_enabled, is_drawn;
	uint64_t next_ns;
};

void progress_bar_init(struct progress_bar *bar);
void progress_bar_show(struct progress_bar *bar, double fraction);
void progress_bar_clear(struct progress_bar *bar);
