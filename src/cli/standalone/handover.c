#include "cli/standalone/handover.h"

#include <errno.h>
#include <limits.h>
#include <linux/magic.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <sys/wait.h>
#include <unistd.h>

#define PATIENCE_MS 5000
#define POLL_MS 2

static void complain(const char *what)
{
	fprintf(stderr, "kblame-init: %s: %s\n", what, strerror(errno));
}

static void start_collector(const char *collector)
{
	pid_t pid = fork();

	if (pid == 0) {
		execl(collector, collector, "boot", (char *)NULL);
		complain(collector);
		_exit(EXIT_FAILURE);
	}
	if (pid < 0) {
		complain("fork");
		return;
	}
	for (int waited_ms = 0; waited_ms < PATIENCE_MS; waited_ms += POLL_MS) {
		if (waitpid(pid, NULL, WNOHANG) != 0)
			return;
		usleep(POLL_MS * 1000);
	}
	fputs("kblame-init: the collector is not ready; going on without waiting\n", stderr);
}

/* Running ourselves again would never end. */
static bool is_this_program(const char *path, const char *own_path)
{
	struct stat its, own;
	char target[PATH_MAX];

	if (stat(path, &its) == 0 && stat(own_path, &own) == 0 && its.st_dev == own.st_dev &&
	    its.st_ino == own.st_ino)
		return true;
	return realpath(path, target) && (strcmp(basename(target), "kblame-init") == 0 ||
					  strcmp(basename(target), "kblame-collector") == 0);
}

static void try_init(const char *path, bool was_asked_for, char **argv)
{
	char *own_path = argv[0];

	if (!path || is_this_program(path, own_path))
		return;
	argv[0] = (char *)path;
	execv(path, argv);
	argv[0] = own_path;
	if (was_asked_for || errno != ENOENT)
		complain(path);
}

static bool is_in_initramfs(void)
{
	struct statfs root;

	return statfs("/", &root) == 0 &&
	       ((uint32_t)root.f_type == RAMFS_MAGIC || root.f_type == TMPFS_MAGIC);
}

_Noreturn void hand_over_to_init(const char *collector, char **argv)
{
	/* The kernel's own list, and systemd where it has no link. */
	static const char *const usual[] = {
		"/sbin/init", "/etc/init", "/bin/init", "/lib/systemd/systemd", "/bin/sh",
	};

	start_collector(collector);
	/* The kernel puts the NAME=VALUE options that it does not know in the environment. */
	try_init(getenv("kblame_init"), true, argv);
	try_init(getenv("bootchart_init"), true, argv);
	if (is_in_initramfs()) {
		try_init("/init", false, argv);
		try_init("/linuxrc", false, argv);
	}
	for (size_t i = 0; i < sizeof(usual) / sizeof(*usual); i++)
		try_init(usual[i], false, argv);
	fputs("kblame-init: found no init to run; name one with kblame_init=PATH\n", stderr);
	_exit(EXIT_FAILURE);
}
