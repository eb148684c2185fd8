#include "base/file.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/outputs.h"

#define STEP_BYTES (64 * KIB)

struct error *file_open_to_peek(const char *path, struct file *ret)
{
	int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	struct stat status;

	if (fd < 0)
		return error_from_errno(path);
	if (fstat(fd, &status) != 0 || !S_ISREG(status.st_mode)) {
		close(fd);
		return error_new("%s: not a regular file", path);
	}
	*ret = (struct file){ memory_copy_text(path), fd, (uint64_t)status.st_size };
	return NULL;
}

struct error *file_open(const char *path, struct file *ret)
{
	TRY(file_open_to_peek(path, ret));
	input_at_fd(ret->fd);
	return NULL;
}

void file_deinit(struct file *file)
{
	if (file->path)
		close(file->fd);
	free(file->path);
	*file = (struct file){ 0 };
}

struct error *file_read(const struct file *file, uint64_t offset, void *into, size_t size_bytes,
			size_t *ret_bytes)
{
	size_t done = 0;

	while (done < size_bytes && offset < (uint64_t)INT64_MAX - size_bytes) {
		ssize_t got = pread(file->fd, (char *)into + done, size_bytes - done,
				    (off_t)(offset + done));

		if (got < 0 && errno != EINTR)
			return error_from_errno(file->path);
		if (got == 0)
			break;
		done += (size_t)MAX(got, 0);
	}
	*ret_bytes = done;
	return NULL;
}

struct error *file_read_into(const struct file *file, uint64_t offset, uint64_t size_bytes,
			     struct buffer *into)
{
	uint64_t left_bytes = offset < file->size_bytes ? file->size_bytes - offset : 0;
	size_t wanted = (size_t)MIN(MIN(size_bytes, left_bytes), SIZE_MAX / 4), got = 0;

	TRY(file_read(file, offset, buffer_reserve(into, wanted), wanted, &got));
	into->size += got;
	return NULL;
}

struct error *file_read_whole(const char *path, size_t limit_bytes, struct buffer *into)
{
	CLEANUP(file_deinit) struct file file = { 0 };
	size_t total = 0;

	TRY(file_open(path, &file));
	for (size_t got = 1; got; total += got) {
		if (MAX(total, file.size_bytes) > limit_bytes)
			return error_new("%s: larger than the limit of %zu MiB", path,
					 limit_bytes / MIB);

		/* The size is only a hint: /proc gives none. */
		size_t step_bytes = total < file.size_bytes
					    ? (size_t)file.size_bytes - total + STEP_BYTES
					    : STEP_BYTES;
		TRY(file_read(&file, total, buffer_reserve(into, step_bytes), step_bytes, &got));
		into->size += got;
	}
	return NULL;
}

bool write_all(int fd, const void *bytes, size_t size_bytes)
{
	for (size_t done = 0; done < size_bytes;) {
		ssize_t wrote = write(fd, (const char *)bytes + done, size_bytes - done);

		if (wrote < 0 && errno != EINTR)
			return false;
		done += (size_t)MAX(wrote, 0);
	}
	return true;
}

void closep(int *fd)
{
	int saved = errno;

	if (*fd >= 0)
		close(*fd);
	*fd = -1;
	errno = saved;
}

char *path_of_fd(int fd)
{
	return memory_format("/proc/self/fd/%d", fd);
}

bool path_is_directory(const char *path)
{
	struct stat status;

	return stat(path, &status) == 0 && S_ISDIR(status.st_mode);
}

bool path_is_file(const char *path)
{
	struct stat status;

	return stat(path, &status) == 0 && S_ISREG(status.st_mode);
}

struct error *directory_list(const char *path, text_list *ret)
{
	struct dirent **entries;
	int count = scandir(path, &entries, NULL, versionsort);
	const char *separator = *path && path[strlen(path) - 1] == '/' ? "" : "/";

	if (count < 0)
		return error_from_errno(path);
	for (int i = 0; i < count; i++) {
		if (entries[i]->d_name[0] != '.')
			VEC_PUSH(ret, memory_format("%s%s%s", path, separator, entries[i]->d_name));
		free(entries[i]);
	}
	free(entries);
	return NULL;
}
