/* The process's surroundings: the terminal, and messages on standard error. */
#pragma once

#include "base/warnings.h"
#include "output/text/human.h"

#define PROGRESS_PERIOD_NS (100 * NS_PER_MS)
unsigned available_cpus(void);

/* A terminal that can do more than print lines. */
bool is_capable_terminal(int fd);
bool stderr_has_colour(void);
struct style style_for_stdout(void);

/* "kblame: " and a printable line on standard error. */
void tell(const char *format, ...) PRINTF_LIKE(1, 2);
void tell_plainly(const char *message);
void tell_warnings(const warning_list *warnings, bool only_damage);

/* On a terminal only, and only once the work has lasted a moment. */
struct progress_bar {
	bool is_enabled;
	uint64_t next_ns;
};

void progress_bar_init(struct progress_bar *bar);
void progress_bar_show(struct progress_bar *bar, double fraction);
/* Safe in a signal handler. */
void progress_bar_erase(void);
