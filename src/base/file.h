/* Reading files by position. Nothing is mapped, so a file that shrinks cannot raise SIGBUS. */
#pragma once

#include "base/buffer.h"
#include "base/error.h"
#include "base/vec.h"

struct file {
	char *path;
	int fd; /* valid while path is set */
	uint64_t size_bytes;
};

/* Regular files only: opening anything else could block. */
struct error *file_open(const char *path, struct file *ret);
/* The same, but that does not make it an input of the run: see base/outputs.h. */
struct error *file_open_to_peek(const char *path, struct file *ret);
void file_deinit(struct file *file);

/* Reads until size_bytes or the end of the file. */
struct error *file_read(const struct file *file, uint64_t offset, void *into, size_t size_bytes,
			size_t *ret_bytes);
/* Appends up to size_bytes. It allocates no more than the file holds. */
struct error *file_read_into(const struct file *file, uint64_t offset, uint64_t size_bytes,
			     struct buffer *into);
/* Also reads files that report no size, such as those of /proc. */
struct error *file_read_whole(const char *path, size_t limit_bytes, struct buffer *into);

/* False, with errno, on failure. */
bool write_all(int fd, const void *bytes, size_t size_bytes);
/* Closes *fd unless it is negative, and leaves -1 there. */
void closep(int *fd);

/* As TAKE(), for a descriptor. */
static inline int take_fd(int *fd)
{
	int taken = *fd;

	*fd = -1;
	return taken;
}

/* A name under which this process, or a fork of it, can open the file anew. To be freed. */
char *path_of_fd(int fd);
bool path_is_directory(const char *path);
bool path_is_file(const char *path);

/* The full paths of a directory's entries, in natural order, without hidden ones. */
struct error *directory_list(const char *path, text_list *ret);
