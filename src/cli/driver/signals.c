#include "cli/driver/signals.h"

#include <stdatomic.h>
#include <string.h>
#include <unistd.h>

#include "base/memory.h"
#include "base/temporary.h"
#include "cli/args/command.h"
#include "cli/driver/terminal.h"

/* A signal handler has nowhere else to find these. */
static const char *volatile forgiving_words;
static volatile sig_atomic_t is_stop_asked;
static void (*volatile restore_terminal)(void) = progress_bar_erase;

static void say(int fd, const char *text)
{
	(void)!write(fd, text, strlen(text));
}

/* It dies by the signal, so that a shell stops its loop too. */
static void stop_now(int number)
{
	bool had_temporaries = temporaries_sweep();

	restore_terminal();
	if (number == SIGINT && forgiving_words) {
		say(STDOUT_FILENO, forgiving_words);
		_exit(STATUS_SUCCESS);
	}
	if (had_temporaries)
		say(STDERR_FILENO, "kblame: stopped by a signal; unfinished files are removed\n");
	raise(number);
}

static void out_of_memory(void)
{
	static atomic_flag is_ending = ATOMIC_FLAG_INIT;

	/* Several threads can run out at once. */
	while (atomic_flag_test_and_set(&is_ending))
		pause();
	temporaries_sweep();
	restore_terminal();
	say(STDERR_FILENO, "kblame: out of memory\n");
	_exit(STATUS_BAD_INPUT);
}

static void note_stop(int number)
{
	is_stop_asked = true;
}

/* Unlike SIG_IGN, this is not passed on to a command that we run. */
static void do_nothing(int number)
{
}

/* What nohup or a shell has made us ignore stays ignored. */
static void handle(int number, void (*handler)(int), unsigned flags)
{
	struct sigaction action = { .sa_handler = handler, .sa_flags = (int)flags }, before;

	if (sigaction(number, NULL, &before) == 0 && before.sa_handler != SIG_IGN)
		sigaction(number, &action, NULL);
}

static void handle_stops(void (*handler)(int))
{
	static const int numbers[] = { SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGXCPU };

	for (size_t i = 0; i < ARRAY_SIZE(numbers); i++)
		handle(numbers[i], handler, SA_RESETHAND | SA_NODEFER);
}

void signals_init(void)
{
	memory_set_exhausted_handler(out_of_memory);
	handle_stops(stop_now);
	handle(SIGPIPE, do_nothing, SA_RESTART);
	handle(SIGXFSZ, do_nothing, SA_RESTART);
}

void forgive_interrupt(const char *last_words)
{
	forgiving_words = last_words;
}

void set_terminal_restorer(void (*restore)(void))
{
	restore_terminal = restore;
}

const volatile sig_atomic_t *defer_stop(void)
{
	handle_stops(note_stop);
	return &is_stop_asked;
}
