#include "record/sample/tar.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

#define BLOCK_BYTES 512

struct tar_header {
	char name[100], mode[8], uid[8], gid[8], size[12], time[12], checksum[8];
	char kind, link[100], magic[8], unused[247];
};
_Static_assert(sizeof(struct tar_header) == BLOCK_BYTES, "a header is one block");

static const char zeros[2 * BLOCK_BYTES];

/* Octal, or GNU's base 256 from 8 GiB on. */
static void put_number(char field[static 12], uint64_t value)
{
	if (value < UINT64_C(1) << 33) {
		for (int i = 10; i >= 0; i--, value >>= 3)
			field[i] = (char)('0' + (value & 7));
		return;
	}
	for (int i = 11; i > 0; i--, value >>= 8)
		field[i] = (char)value;
	field[0] = (char)0x80;
}

static bool put_bytes(gzFile out, const void *bytes, size_t size_bytes)
{
	return gzwrite(out, bytes, (unsigned)size_bytes) == (int)size_bytes;
}

static bool put_header(gzFile out, const char *name, const struct stat *status)
{
	struct tar_header header = {
		.mode = "0000644",
		.uid = "0000000",
		.gid = "0000000",
		.kind = '0',
		.magic = "ustar  ",
	};
	unsigned sum = 0;

	snprintf(header.name, sizeof(header.name), "%s", name);
	put_number(header.size, (uint64_t)status->st_size);
	put_number(header.time, (uint64_t)MAX(status->st_mtime, 0));
	memset(header.checksum, ' ', sizeof(header.checksum));
	for (size_t i = 0; i < sizeof(header); i++)
		sum += ((const uint8_t *)&header)[i];
	snprintf(header.checksum, sizeof(header.checksum), "%06o", sum);
	return put_bytes(out, &header, sizeof(header));
}

static bool put_file(gzFile out, const char *name, int fd)
{
	char chunk[32 * KIB];
	struct stat status;

	if (fstat(fd, &status) != 0 || !put_header(out, name, &status))
		return false;
	for (off_t at = 0; at < status.st_size;) {
		size_t wanted = (size_t)MIN(status.st_size - at, (off_t)sizeof(chunk));
		ssize_t got = pread(fd, chunk, wanted, at);

		if (got == 0)
			errno = ENODATA;
		if (got <= 0 || !put_bytes(out, chunk, (size_t)got))
			return false;
		at += got;
	}
	return put_bytes(out, zeros, (size_t)(-status.st_size & (BLOCK_BYTES - 1)));
}

struct error *tar_write(int output_fd, bool compress, const char *const *names, const int *fds,
			size_t count)
{
	int fd = fcntl(output_fd, F_DUPFD_CLOEXEC, 0);
	gzFile out = fd < 0 ? NULL : gzdopen(fd, compress ? "wb" : "wbT");
	bool ok = out;

	for (size_t i = 0; ok && i < count; i++)
		ok = put_file(out, names[i], fds[i]);
	ok = ok && put_bytes(out, zeros, sizeof(zeros));

	struct error *error = ok ? NULL : error_from_errno("packing");
	if (!out && fd >= 0)
		close(fd);
	if (out && gzclose(out) != Z_OK && !error)
		error = error_from_errno("packing");
	return error;
}
