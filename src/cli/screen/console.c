#include "cli/screen/console.h"

#include <curses.h>
#include <fcntl.h>
#include <limits.h>
#include <locale.h>
#include <termios.h>
#include <unistd.h>

#include "base/file.h"
#include "base/janitor.h"
#include "cli/driver/signals.h"
#include "cli/driver/terminal.h"
#include "output/escape.h"

#define ESCAPE_DELAY_MS 25

/* There is one terminal, and a signal handler must know how to give it back. */
static struct {
	SCREEN *screen;
	struct termios before, ours;
	char leaving[256]; /* shows the cursor, and the screen that was there before */
	char path[PATH_MAX];
	struct janitor janitor;
	bool has_colour;
} console;

static void restore_at(int fd, bool with_modes)
{
	if (with_modes)
		tcsetattr(fd, TCSANOW, &console.before);
	write_all(fd, console.leaving, strlen(console.leaving));
}

static void restore_now(void)
{
	if (!console.screen)
		return;
	restore_at(STDOUT_FILENO, true);
	janitor_dismiss(&console.janitor);
}

/* After SIGKILL or a crash. A shell may have set its own modes by now, and those stay. */
static void restore_for_the_dead(const void *context)
{
	CLEANUP(closep) int fd = open(console.path, O_WRONLY | O_NOCTTY | O_CLOEXEC);
	struct termios now;

	if (fd >= 0 && tcgetattr(fd, &now) == 0)
		restore_at(fd, now.c_lflag == console.ours.c_lflag &&
				       now.c_iflag == console.ours.c_iflag &&
				       now.c_oflag == console.ours.c_oflag);
}

static void add_capability(const char *name)
{
	const char *sequence = tigetstr(name);
	size_t length = strlen(console.leaving);

	if (sequence)
		snprintf(console.leaving + length, sizeof(console.leaving) - length, "%.*s",
			 (int)strcspn(sequence, "$"), sequence);
}

static void choose_colours(void)
{
	console.has_colour = style_for_stdout().colour && has_colors() && start_color() == OK &&
			     use_default_colors() == OK;
	if (!console.has_colour)
		return;
	init_pair(INK_HEADING, COLOR_BLACK, COLOR_CYAN);
	init_pair(INK_SORTED_HEADING, COLOR_BLACK, COLOR_GREEN);
	init_pair(INK_ALARM, COLOR_RED, -1);
}

struct error *console_open(void)
{
	setlocale(LC_CTYPE, "");
	tcgetattr(STDOUT_FILENO, &console.before);
	console.screen = newterm(NULL, stdout, stdin);
	if (!console.screen)
		return error_new("the terminal '%s' is unknown; set TERM, or use --format text",
				 getenv("TERM") ?: "");
	set_terminal_restorer(restore_now);
	cbreak();
	noecho();
	nonl();
	nodelay(stdscr, true);
	keypad(stdscr, true);
	set_escdelay(ESCAPE_DELAY_MS);
	curs_set(0);
	choose_colours();
	for (const char *const *name =
		     (const char *const[]){ "sgr0", "rmkx", "cnorm", "rmcup", NULL };
	     *name; name++)
		add_capability(*name);
	tcgetattr(STDOUT_FILENO, &console.ours);
	ttyname_r(STDOUT_FILENO, console.path, sizeof(console.path));
	return janitor_start(restore_for_the_dead, NULL, &console.janitor);
}

void console_close(void)
{
	if (!console.screen)
		return;
	endwin();
	delscreen(TAKE(console.screen));
	janitor_dismiss(&console.janitor);
	set_terminal_restorer(progress_bar_erase);
}

static attr_t attributes_of(enum ink ink)
{
	static const attr_t plain[] = {
		[INK_TITLE] = A_BOLD,	     [INK_QUIET] = A_DIM,
		[INK_HEADING] = A_UNDERLINE, [INK_SORTED_HEADING] = A_UNDERLINE | A_BOLD,
		[INK_SELECTED] = A_REVERSE,  [INK_ALARM] = A_BOLD
	};

	if (console.has_colour && ink == INK_ALARM)
		return (attr_t)COLOR_PAIR(ink) | A_BOLD;
	if (console.has_colour && (ink == INK_HEADING || ink == INK_SORTED_HEADING))
		return (attr_t)COLOR_PAIR(ink);
	return plain[ink];
}

void console_put(int line, int column, enum ink ink, const char *text)
{
	CLEANUP(buffer_deinit) struct buffer shown = { 0 };

	if (line < 0 || line >= LINES || column >= COLS)
		return;

	size_t room = (size_t)(COLS - column);
	if (room >= strlen("...") || text_width(text) <= room)
		add_start_of(&shown, text, room);
	buffer_repeat(&shown, " ", room - MIN(room, text_width(buffer_text(&shown))));
	attrset(attributes_of(ink));
	mvaddstr(line, column, buffer_text(&shown));
}
