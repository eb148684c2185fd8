#include "record/destination.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "base/text.h"
#include "read/info/notes.h"
#include "record/system.h"

#define MOST_OPEN_DIRECTORIES 16

/* The id that sudo left in a variable; -1, which changes no owner, without sudo. */
static uint32_t id_from_sudo(const char *variable)
{
	const char *text = getenv(variable);
	uint64_t id;

	return geteuid() == 0 && text && text_to_unsigned(text, &id) && id < UINT32_MAX
		       ? (uint32_t)id
		       : UINT32_MAX;
}

/* Some file systems have no owners, and the trace is still worth having there. */
static bool give_to_user(int fd, mode_t mode)
{
	return fchmod(fd, mode) == 0 &&
	       fchown(fd, id_from_sudo("SUDO_UID"), id_from_sudo("SUDO_GID")) == 0;
}

void destination_make_private(int fd)
{
	give_to_user(fd, S_IRUSR | S_IWUSR);
}

static bool is_our_directory(const char *path)
{
	CLEANUP(freep) char *notes = memory_format("%s/" NOTES_FILE_NAME, path);

	return path_is_file(notes);
}

/* Only a regular file, or a directory that we recorded, may be renamed or replaced. */
static struct error *check_replaceable(const char *path, bool wants_directory)
{
	struct stat status;

	if (stat(path, &status) != 0)
		return NULL;
	if (wants_directory ? is_our_directory(path) : S_ISREG(status.st_mode))
		return NULL;
	return error_new("%s: this exists and is no %s; name another place with -o", path,
			 wants_directory ? "trace from 'kblame record --lttng'" : "regular file");
}

static struct error *create(const char *path, bool is_directory, struct destination *ret)
{
	CLEANUP(freep) char *final = memory_copy_text(path);
	for (size_t end = strlen(final); is_directory && end > 1 && final[end - 1] == '/'; end--)
		final[end - 1] = '\0';

	CLEANUP(freep) char *old = memory_format("%s.old", final);
	CLEANUP(freep) char *temporary = memory_format("%s.XXXXXX", final);
	int fd = -1;

	TRY(check_replaceable(final, is_directory));
	TRY(check_replaceable(old, is_directory));
	if (is_directory ? !mkdtemp(temporary) : (fd = mkostemp(temporary, O_CLOEXEC)) < 0)
		return error_from_errno(path);
	if (!is_directory)
		destination_make_private(fd);
	*ret = (struct destination){ TAKE(final), TAKE(temporary), fd };
	return NULL;
}

struct error *destination_create_file(const char *path, struct destination *ret)
{
	return create(path, false, ret);
}

struct error *destination_create_directory(const char *path, struct destination *ret)
{
	return create(path, true, ret);
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *place)
{
	return remove(path);
}

static void remove_tree(const char *path)
{
	nftw(path, remove_entry, MOST_OPEN_DIRECTORIES, FTW_DEPTH | FTW_PHYS | FTW_MOUNT);
}

struct error *destination_publish(struct destination *destination)
{
	CLEANUP(freep) char *old = memory_format("%s.old", destination->path);

	if (destination->fd < 0 && is_our_directory(destination->path) && is_our_directory(old))
		remove_tree(old);
	if (rename(destination->path, old) != 0 && errno != ENOENT)
		return error_from_errno(old);
	if (rename(destination->temporary, destination->path) != 0)
		return error_from_errno(destination->path);
	free(TAKE(destination->temporary));
	return NULL;
}

static int hand_over_entry(const char *path, const struct stat *status, int type, struct FTW *place)
{
	CLEANUP(closep) int fd = open(path, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);

	if (fd >= 0)
		give_to_user(fd, type == FTW_DP ? S_IRWXU : S_IRUSR | S_IWUSR);
	return 0;
}

/* The top comes last, so the user cannot change the tree while root works in it. */
void destination_hand_over(const char *path)
{
	nftw(path, hand_over_entry, MOST_OPEN_DIRECTORIES, FTW_DEPTH | FTW_PHYS | FTW_MOUNT);
}

void destination_deinit(struct destination *destination)
{
	if (!destination->path)
		return;
	if (destination->temporary)
		remove_tree(destination->temporary);
	closep(&destination->fd);
	free(destination->temporary);
	free(destination->path);
	*destination = (struct destination){ 0 };
}
