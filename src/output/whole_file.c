#include "output/whole_file.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/limits.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "base/file.h"
#include "base/outputs.h"
#include "base/temporary.h"
#include "base/text.h"

#define ACCESS_LIST "system.posix_acl_access"

struct error *pending_file_open(const char *path, struct pending_file *ret)
{
	struct stat status;
	bool exists = stat(path, &status) == 0;

	*ret = (struct pending_file){ path, .fd = -1 };
	/* A rename would not ask whether the file may be written. */
	if (exists ? eaccess(path, W_OK) != 0 : errno != ENOENT || !*path)
		return error_from_errno(path);
	/* A device or a pipe, such as /dev/stdout, must not be replaced. */
	if (exists && !S_ISREG(status.st_mode)) {
		ret->fd = open(path, O_WRONLY | O_CLOEXEC);
		return ret->fd < 0 ? error_from_errno(path) : NULL;
	}
	ret->target = realpath(path, NULL) ?: memory_copy_text(path);

	CLEANUP(freep) char *folder = path_folder(ret->target);
	CLEANUP(freep) char *prefix = memory_format("%s/" PENDING_PREFIX, folder);
	TRY(temporary_new(prefix, &ret->temporary));
	ret->fd =
		open(ret->temporary, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, exists ? 0600 : 0666);
	return ret->fd < 0 ? error_from_errno(path) : NULL;
}

struct error *plan_output(const char *path)
{
	CLEANUP(pending_file_deinit) struct pending_file trial = { 0 };
	struct stat status;

	if (!path)
		return NULL;
	/* Its reader would take the end of a trial for the end of the output. */
	if (stat(path, &status) == 0 && S_ISFIFO(status.st_mode))
		return eaccess(path, W_OK) == 0 ? NULL : error_from_errno(path);
	TRY(pending_file_open(path, &trial));
	return trial.target ? outputs_declare(path, trial.target) : NULL;
}

/* Nobody gains access. Where a file system knows no owners or modes, these calls fail harmlessly.
 */
static void inherit_access(int fd, const char *replaced)
{
	CLEANUP(freep) char *list = memory_new(1, XATTR_SIZE_MAX);
	ssize_t list_bytes = getxattr(replaced, ACCESS_LIST, list, XATTR_SIZE_MAX);
	struct stat old;

	if (stat(replaced, &old) != 0)
		return;
	if (fchown(fd, old.st_uid, old.st_gid) != 0 && fchown(fd, (uid_t)-1, old.st_gid) != 0)
		old.st_mode &= ~(mode_t)S_IRWXG | (old.st_mode & S_IRWXO) << 3;
	if (list_bytes > 0)
		fsetxattr(fd, ACCESS_LIST, list, (size_t)list_bytes, 0);
	else
		fremovexattr(fd, ACCESS_LIST);
	fchmod(fd, old.st_mode & ACCESSPERMS);
}

struct error *pending_file_commit(struct pending_file *file)
{
	TRY(outputs_check());
	if (file->temporary)
		inherit_access(file->fd, file->target);

	int closed = close(file->fd);
	file->fd = -1;
	if (closed != 0 || (file->temporary && rename(file->temporary, file->target) != 0))
		return error_from_errno(file->path);
	return NULL;
}

void pending_file_deinit(struct pending_file *file)
{
	if (file->path && file->fd >= 0)
		close(file->fd);
	temporary_free(file->temporary);
	free(file->target);
}

struct error *write_whole_file(const char *path, const struct buffer *content)
{
	CLEANUP(pending_file_deinit) struct pending_file file = { 0 };

	TRY(pending_file_open(path, &file));
	if (!write_all(file.fd, content->data, content->size))
		return error_from_errno(path);
	return pending_file_commit(&file);
}
