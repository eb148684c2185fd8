#include "output/whole_file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "base/text.h"

struct error *pending_file_open(const char *path, struct pending_file *ret)
{
	struct pending_file file = { path };
	struct stat status;

	/* A device or a pipe, such as /dev/stdout, must not be replaced. */
	if (stat(path, &status) == 0 && !S_ISREG(status.st_mode)) {
		file.fd = open(path, O_WRONLY | O_CLOEXEC);
	} else {
		file.target = realpath(path, NULL) ?: memory_copy_text(path);
		file.temporary = memory_format("%s.%ld.tmp", file.target, (long)getpid());
		file.fd = open(file.temporary, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
	}
	if (file.fd >= 0) {
		*ret = file;
		return NULL;
	}

	struct error *error = error_from_errno(path);
	free(file.target);
	free(file.temporary);
	return error;
}

struct error *pending_file_commit(struct pending_file *file)
{
	int closed = close(file->fd);

	file->fd = -1;
	if (closed != 0 || (file->temporary && rename(file->temporary, file->target) != 0))
		return error_from_errno(file->path);
	free(TAKE(file->temporary));
	return NULL;
}

void pending_file_deinit(struct pending_file *file)
{
	if (file->path && file->fd >= 0)
		close(file->fd);
	if (file->temporary)
		unlink(file->temporary);
	free(file->temporary);
	free(file->target);
}

struct error *write_whole_file(const char *path, const struct buffer *content)
{
	CLEANUP(pending_file_deinit) struct pending_file file = { 0 };

	TRY(pending_file_open(path, &file));
	for (size_t done = 0; done < content->size;) {
		ssize_t wrote = write(file.fd, content->data + done, content->size - done);

		if (wrote < 0 && errno != EINTR)
			return error_from_errno(path);
		done += (size_t)MAX(wrote, 0);
	}
	return pending_file_commit(&file);
}

/* Any file beside a CTF trace's metadata is read as one of its streams. */
static bool is_among_streams(const char *output, const char *input)
{
	const char *slash = strrchr(output, '/');
	CLEANUP(freep)
	char *given = memory_format("%.*s.", slash ? (int)(slash + 1 - output) : 0, output);
	CLEANUP(freep) char *folder = realpath(given, NULL);
	CLEANUP(freep) char *trace = realpath(input, NULL);
	const char *below = folder && trace ? text_after(folder, trace) : NULL;

	if (!below || (*below && *below != '/'))
		return false;

	CLEANUP(freep) char *metadata = memory_format("%s/metadata", folder);
	return path_is_file(metadata);
}

struct error *check_not_input(const char *output, const char *input)
{
	struct stat written, read;

	if (stat(output, &written) == 0 && stat(input, &read) == 0 &&
	    written.st_dev == read.st_dev && written.st_ino == read.st_ino)
		return error_usage("'%s' is the input, which is never overwritten", output);
	if (is_among_streams(output, input))
		return error_usage("'%s' would lie among the trace's own files", output);
	return NULL;
}
