#include "output/whole_file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

static bool write_and_close(int fd, const struct buffer *content)
{
	size_t done = 0;

	while (done < content->size) {
		ssize_t wrote = write(fd, content->data + done, content->size - done);

		if (wrote < 0 && errno != EINTR)
			break;
		done += (size_t)MAX(wrote, 0);
	}
	return close(fd) == 0 && done == content->size;
}

struct error *write_whole_file(const char *path, const struct buffer *content)
{
	struct stat status;

	/* A device or a pipe, such as /dev/stdout, must not be replaced. */
	if (stat(path, &status) == 0 && !S_ISREG(status.st_mode)) {
		int fd = open(path, O_WRONLY | O_CLOEXEC);

		return fd >= 0 && write_and_close(fd, content) ? NULL : error_from_errno(path);
	}

	CLEANUP(freep) char *target = realpath(path, NULL) ?: memory_copy_text(path);
	CLEANUP(freep) char *temporary = memory_format("%s.%ld.tmp", target, (long)getpid());
	int fd = open(temporary, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);

	if (fd < 0)
		return error_from_errno(path);
	if (write_and_close(fd, content) && rename(temporary, target) == 0)
		return NULL;

	struct error *error = error_from_errno(path);
	unlink(temporary);
	return error;
}
