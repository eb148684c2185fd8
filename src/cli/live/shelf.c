#include "cli/live/shelf.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "base/text.h"
#include "read/perf/preface.h"
#include "record/destination.h"

/* Leaves NULL unless it is a regular file that a shelf has named. */
static char *given_name(const char *path, struct stat *ret_status)
{
	CLEANUP(file_deinit) struct file file = { 0 };

	if (lstat(path, ret_status) != 0 || !S_ISREG(ret_status->st_mode))
		return NULL;

	CLEANUP(error_freep) struct error *error = file_open_to_peek(path, &file);
	return error ? NULL : perf_preface_saved_name(&file);
}

/* Such a file is left only if its writer was killed together with its janitor. */
static void remove_unfinished(const char *folder)
{
	DIR *entries = opendir(folder);

	for (const struct dirent *entry; entries && (entry = readdir(entries));) {
		CLEANUP(freep) char *path = memory_format("%s/%s", folder, entry->d_name);
		struct stat status;
		CLEANUP(freep)
		char *name = text_after(entry->d_name, PENDING_PREFIX) ? given_name(path, &status)
								       : NULL;

		if (name)
			unlink(path);
	}
	if (entries)
		closedir(entries);
}

struct error *shelf_open(const char *folder, uint64_t most_bytes, struct shelf *ret)
{
	if (mkdir(folder, ACCESSPERMS) != 0 && errno != EEXIST)
		return error_from_errno(folder);

	CLEANUP(closep) int fd = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	if (fd < 0 || eaccess(folder, W_OK | X_OK) != 0)
		return error_from_errno(folder);
	if (flock(fd, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK)
		return error_new("%s: another 'kblame watch' keeps its recordings there", folder);
	remove_unfinished(folder);
	*ret = (struct shelf){ folder, most_bytes, take_fd(&fd) };
	return NULL;
}

void shelf_close(struct shelf *shelf)
{
	if (shelf->folder)
		close(shelf->lock_fd);
	shelf->folder = NULL;
}

static bool exists(const char *stem, const char *suffix)
{
	CLEANUP(freep) char *path = memory_format("%s%s", stem, suffix);
	struct stat status;

	return lstat(path, &status) == 0;
}

char *unused_stem(const char *folder, const char *prefix, time_t moment)
{
	const char *slash = !*folder || folder[strlen(folder) - 1] == '/' ? "" : "/";
	char stamp[32];
	struct tm fields;

	strftime(stamp, sizeof(stamp), "%Y%m%dT%H%M%SZ", gmtime_r(&moment, &fields));

	char *stem = memory_format("%s%s%s-%s", folder, slash, prefix, stamp);
	for (unsigned number = 2; exists(stem, RECORDING_SUFFIX) || exists(stem, TEXT_SUFFIX);
	     number++) {
		free(stem);
		stem = memory_format("%s%s%s-%s-%u", folder, slash, prefix, stamp, number);
	}
	return stem;
}

struct error *open_private_file(const char *path, struct pending_file *ret)
{
	mode_t usual_mask = umask(S_IRWXG | S_IRWXO);
	struct error *error = pending_file_open(path, ret);

	umask(usual_mask);
	if (!error)
		destination_make_private(ret->fd);
	return error;
}

struct kept {
	char *stem;
	uint64_t size_bytes;
	struct timespec written;
	bool has_text;
};

static int compare_ages(const void *a, const void *b)
{
	const struct kept *left = a, *right = b;

	return COMPARE(left->written.tv_sec, right->written.tv_sec)
		       ?: COMPARE(left->written.tv_nsec, right->written.tv_nsec)
		       ?: strverscmp(left->stem, right->stem);
}

static bool look_at(const char *path, struct kept *ret)
{
	size_t stem_length = text_length_before(path, RECORDING_SUFFIX);
	struct stat status;
	CLEANUP(freep) char *name = stem_length ? given_name(path, &status) : NULL;

	if (!name || !text_equal(name, basename(path)))
		return false;
	*ret = (struct kept){ memory_format("%.*s", (int)stem_length, path),
			      (uint64_t)status.st_size, status.st_mtim };

	CLEANUP(freep) char *text = memory_format("%s" TEXT_SUFFIX, ret->stem);
	ret->has_text = lstat(text, &status) == 0 && S_ISREG(status.st_mode);
	ret->size_bytes += ret->has_text ? (uint64_t)status.st_size : 0;
	return true;
}

void shelf_make_fit(const struct shelf *shelf, const char *newest_path)
{
	CLEANUP(text_list_deinit) text_list paths = { 0 };
	VEC(struct kept) own = { 0 };
	uint64_t total_bytes = 0;

	error_free(directory_list(shelf->folder, &paths));
	VEC_FOR_EACH(path, &paths) {
		struct kept kept;

		if (!look_at(*path, &kept))
			continue;
		total_bytes += kept.size_bytes;
		VEC_PUSH(&own, kept);
	}
	VEC_SORT(&own, compare_ages);
	VEC_FOR_EACH(kept, &own) {
		CLEANUP(freep) char *recording = memory_format("%s" RECORDING_SUFFIX, kept->stem);
		CLEANUP(freep) char *text = memory_format("%s" TEXT_SUFFIX, kept->stem);

		free(kept->stem);
		if (total_bytes <= shelf->most_bytes ||
		    text_equal(basename(recording), basename(newest_path)) ||
		    unlink(recording) != 0)
			continue;
		total_bytes -= kept->size_bytes;
		if (kept->has_text)
			unlink(text);
	}
	VEC_FREE(&own);
}
