#include "read/container/scratch.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "base/temporary.h"

#define SPOOL_STEP_BYTES MIB

void scratch_deinit(struct scratch *scratch)
{
	temporary_free(scratch->folder);
	VEC_FOR_EACH(item, &scratch->items) {
		free(item->path);
		free(item->shown_name);
	}
	VEC_FREE(&scratch->items);
}

static struct error *make_folder(struct scratch *scratch)
{
	const char *parent = temporary_folder();
	CLEANUP(freep) char *prefix = memory_format("%s/kblame-", parent);

	TRY(temporary_new(prefix, &scratch->folder));
	if (mkdir(scratch->folder, 0700) != 0)
		return error_wrap(error_from_errno(parent),
				  "cannot make a temporary folder (TMPDIR chooses where)");
	return NULL;
}

static void translate(const struct scratch *scratch, char **text)
{
	VEC_FOR_EACH(item, &scratch->items) {
		struct buffer translated = { 0 };
		const char *rest = *text;

		for (const char *at; (at = strstr(rest, item->path));
		     rest = at + strlen(item->path)) {
			buffer_add(&translated, rest, (size_t)(at - rest));
			buffer_add_text(&translated, item->shown_name);
		}
		buffer_add_text(&translated, rest);
		free(*text);
		*text = buffer_take_text(&translated);
	}
}

struct error *scratch_translate_error(const struct scratch *scratch, struct error *error)
{
	if (scratch && error)
		translate(scratch, &error->message);
	return error;
}

void scratch_translate_warnings(const struct scratch *scratch, warning_list *warnings)
{
	if (scratch)
		VEC_FOR_EACH(warning, warnings)
			translate(scratch, &warning->message);
}

struct error *scratch_add(struct scratch *scratch, const char *shown_name, const char **ret_path)
{
	if (!scratch->folder)
		TRY(make_folder(scratch));

	/* With the suffix, no item's path is the start of another's. */
	struct scratch_item item = {
		memory_format("%s/%zu.tmp", scratch->folder, scratch->items.count),
		memory_copy_text(shown_name),
	};
	translate(scratch, &item.shown_name);
	VEC_PUSH(&scratch->items, item);
	*ret_path = item.path;
	return NULL;
}

struct error *scratch_create(struct scratch *scratch, const char *shown_name, const char **ret_path,
			     int *ret_fd)
{
	TRY(scratch_add(scratch, shown_name, ret_path));
	*ret_fd = open(*ret_path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
	return *ret_fd < 0 ? error_from_errno(scratch->folder) : NULL;
}

struct error *scratch_write(const struct scratch *scratch, int fd, const void *bytes,
			    size_t size_bytes)
{
	if (write_all(fd, bytes, size_bytes))
		return NULL;
	return error_wrap(error_from_errno(scratch->folder),
			  "cannot write a temporary copy (TMPDIR chooses where)");
}

struct error *scratch_spool(struct scratch *scratch, int fd, const char *shown_name,
			    const char **ret_path)
{
	CLEANUP(freep) char *bytes = memory_new(1, SPOOL_STEP_BYTES);
	CLEANUP(closep) int copy = -1;
	struct pollfd readable = { fd, POLLIN };

	TRY(scratch_create(scratch, shown_name, ret_path, &copy));
	for (ssize_t got = -1; got;) {
		if (poll(&readable, 1, -1) <= 0)
			continue;
		got = read(fd, bytes, SPOOL_STEP_BYTES);
		if (got < 0 && errno != EINTR && errno != EAGAIN)
			return error_from_errno(shown_name);
		TRY(scratch_write(scratch, copy, bytes, (size_t)MAX(got, 0)));
	}
	return NULL;
}
