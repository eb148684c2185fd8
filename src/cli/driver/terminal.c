#include "cli/driver/terminal.h"

#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <time.h>
#include <unistd.h>

#include "base/text.h"
#include "output/escape.h"
#include "record/system.h"

#define PROGRESS_DELAY_NS (300 * NS_PER_MS)
#define PROGRESS_WIDTH 30

/* There is one terminal, and a signal handler must know what is on it. */
static volatile sig_atomic_t is_bar_drawn;

static const char *setting(const char *name)
{
	const char *value = getenv(name);

	return value && *value ? value : NULL;
}

bool is_capable_terminal(int fd)
{
	return isatty(fd) && !text_equal(setting("TERM") ?: "", "dumb");
}

static bool locale_is_utf8(void)
{
	const char *locale = setting("LC_ALL") ?: setting("LC_CTYPE") ?: setting("LANG") ?: "";

	return strcasestr(locale, "utf-8") || strcasestr(locale, "utf8");
}

bool stderr_has_colour(void)
{
	return is_capable_terminal(STDERR_FILENO) && !setting("NO_COLOR");
}

struct style style_for_stdout(void)
{
	struct winsize size;

	return (struct style){ .colour = is_capable_terminal(STDOUT_FILENO) && !setting("NO_COLOR"),
			       .unicode = locale_is_utf8(),
			       .columns =
				       ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) ? 0 : size.ws_col };
}

void tell(const char *format, ...)
{
	CLEANUP(buffer_deinit) struct buffer message = { 0 };
	CLEANUP(buffer_deinit) struct buffer line = { 0 };

	BUFFER_ADD_VARIADIC(&message, format);
	add_printable(&line, buffer_text(&message));
	fprintf(stderr, "kblame: %s\n", buffer_text(&line));
}

void tell_plainly(const char *message)
{
	tell("%s", message);
}

void tell_warnings(const warning_list *warnings, bool only_damage)
{
	VEC_FOR_EACH(warning, warnings)
		if (warning->is_damage || !only_damage)
			tell("warning: %s", warning->message);
}

unsigned available_cpus(void)
{
	cpu_set_t set;

	return sched_getaffinity(0, sizeof(set), &set) == 0 ? (unsigned)CPU_COUNT(&set) : 1;
}

void progress_bar_init(struct progress_bar *bar)
{
	*bar = (struct progress_bar){ .is_enabled = is_capable_terminal(STDERR_FILENO),
				      .next_ns =
					      clock_now_ns(CLOCK_MONOTONIC) + PROGRESS_DELAY_NS };
}

void progress_bar_show(struct progress_bar *bar, double fraction)
{
	if (!bar->is_enabled || clock_now_ns(CLOCK_MONOTONIC) < bar->next_ns)
		return;

	CLEANUP(buffer_deinit) struct buffer filled = { 0 };
	add_bar(&filled, &(struct style){ .unicode = locale_is_utf8() }, fraction, PROGRESS_WIDTH);
	fprintf(stderr, "\rReading [%s] %3.0f%%", buffer_text(&filled), fraction * 100);
	is_bar_drawn = true;
	bar->next_ns = clock_now_ns(CLOCK_MONOTONIC) + PROGRESS_PERIOD_NS;
}

void progress_bar_erase(void)
{
	static const char erase_line[] = "\r\033[K";

	if (is_bar_drawn)
		(void)!write(STDERR_FILENO, erase_line, sizeof(erase_line) - 1);
	is_bar_drawn = false;
}
