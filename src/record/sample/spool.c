#include "record/sample/spool.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "base/text.h"
#include "record/destination.h"
#include "record/sample/tar.h"

#define OPEN_DIRECTORY (O_PATH | O_DIRECTORY | O_CLOEXEC)

static const char *const file_names[SPOOL_FILE_COUNT] = {
	[SPOOL_HEADER] = "header",
	[SPOOL_PROCESSES] = "kblame.log",
	[SPOOL_PRESSURE] = "kblame_pressure.log",
	[SPOOL_CPU] = "proc_stat.log",
	[SPOOL_DISKS] = "proc_diskstats.log",
	[SPOOL_MEMORY] = "proc_meminfo.log",
	[SPOOL_TASKSTATS] = "taskstats.log",
	[SPOOL_PATERNITY] = "paternity.log",
	[SPOOL_COMMAND_LINES] = "cmdline2.log",
	[SPOOL_KERNEL_LOG] = "dmesg",
};

static const char *place_name(const struct spool_place *place)
{
	return place->path ? place->path : "the recording in memory";
}

static void place_deinit(struct spool_place *place)
{
	for (size_t i = 0; i < place->open_count; i++)
		close(place->fds[i]);
	if (place->path) {
		close(place->directory_fd);
		close(place->parent_fd);
	}
	free(place->path);
	*place = (struct spool_place){ 0 };
}

/* Removes our files only: a directory that holds anything else stays. */
static void remove_directory(int parent_fd, const char *name)
{
	int fd = openat(parent_fd, name, OPEN_DIRECTORY | O_NOFOLLOW);

	if (fd < 0)
		return;
	for (size_t i = 0; i < SPOOL_FILE_COUNT; i++)
		unlinkat(fd, file_names[i], 0);
	close(fd);
	unlinkat(parent_fd, name, AT_REMOVEDIR);
}

static void place_discard(struct spool_place *place)
{
	if (place->path)
		remove_directory(place->parent_fd, basename(place->path));
	place_deinit(place);
}

static int make_directory(int parent_fd, const char *name, bool set_aside)
{
	if (set_aside && faccessat(parent_fd, name, F_OK, 0) == 0) {
		CLEANUP(freep) char *old = memory_format("%s.old", name);

		remove_directory(parent_fd, old);
		renameat(parent_fd, name, parent_fd, old);
	}
	if (mkdirat(parent_fd, name, 0700) != 0)
		return -1;
	return openat(parent_fd, name, OPEN_DIRECTORY | O_NOFOLLOW);
}

static struct error *place_open_directory(struct spool_place *place, const char *output,
					  bool set_aside)
{
	CLEANUP(freep) char *path = memory_format("%s.partial", output);
	CLEANUP(freep) char *parent = path_folder(output);

	place->parent_fd = open(parent, OPEN_DIRECTORY);
	if (place->parent_fd < 0)
		return error_from_errno(output);
	place->directory_fd = make_directory(place->parent_fd, basename(path), set_aside);
	if (place->directory_fd >= 0) {
		place->path = TAKE(path);
		return NULL;
	}

	struct error *error = errno != EEXIST
				      ? error_from_errno(path)
				      : error_new("%s: holds a recording that is running or was "
						  "cut short; move or remove it",
						  path);
	close(place->parent_fd);
	return error;
}

static struct error *place_open_files(struct spool_place *place)
{
	while (place->open_count < SPOOL_FILE_COUNT) {
		const char *name = file_names[place->open_count];
		int fd = place->path ? openat(place->directory_fd, name,
					      O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600)
				     : memfd_create(name, MFD_CLOEXEC);

		if (fd < 0)
			return error_from_errno(place_name(place));
		place->fds[place->open_count++] = fd;
	}
	return NULL;
}

struct error *spool_open_in_memory(struct spool *spool)
{
	return place_open_files(&spool->place);
}

static struct error *copy_files(const struct spool_place *from, struct spool_place *to)
{
	char chunk[32 * KIB];

	TRY(place_open_files(to));
	for (size_t i = 0; i < from->open_count; i++) {
		ssize_t got;

		for (off_t at = 0; (got = pread(from->fds[i], chunk, sizeof(chunk), at)); at += got)
			if (got < 0 || !write_all(to->fds[i], chunk, (size_t)got))
				return error_from_errno(to->path);
	}
	return NULL;
}

struct error *spool_move_beside(struct spool *spool, const char *output, bool set_aside)
{
	CLEANUP(place_discard) struct spool_place place = { 0 };

	TRY(place_open_directory(&place, output, set_aside));
	TRY(copy_files(&spool->place, &place));

	struct spool_place old = spool->place;
	spool->place = place;
	place = old;
	return NULL;
}

size_t spool_pending_bytes(const struct spool *spool)
{
	size_t total = 0;

	for (size_t i = 0; i < SPOOL_FILE_COUNT; i++)
		total += spool->pending[i].size;
	return total;
}

struct error *spool_flush(struct spool *spool)
{
	for (size_t i = 0; i < SPOOL_FILE_COUNT; i++) {
		struct buffer *pending = &spool->pending[i];

		if (!write_all(spool->place.fds[i], pending->data, pending->size))
			return error_from_errno(place_name(&spool->place));
		spool->written_bytes += pending->size;
		pending->size = 0;
	}
	return NULL;
}

struct error *spool_pack(struct spool *spool, const char *output)
{
	CLEANUP(destination_deinit) struct destination file = { 0 };
	/* The kernel's log comes last. Other readers would take an empty one for a boot's. */
	size_t count =
		SPOOL_FILE_COUNT - (lseek(spool->place.fds[SPOOL_KERNEL_LOG], 0, SEEK_END) == 0);

	TRY(destination_create_file(output, &file));
	TRY(error_wrap(tar_write(file.fd, !text_length_before(output, ".tar"), file_names,
				 spool->place.fds, count),
		       "%s", output));
	/* The spool is about to be removed, and a boot may be cut short at any time. */
	if (fsync(file.fd) != 0 && errno != EINVAL)
		return error_from_errno(output);
	return destination_publish(&file);
}

void spool_discard(struct spool *spool)
{
	place_discard(&spool->place);
}

void spool_deinit(struct spool *spool)
{
	place_deinit(&spool->place);
	for (size_t i = 0; i < SPOOL_FILE_COUNT; i++)
		buffer_deinit(&spool->pending[i]);
}
