#include "base/spool.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

void spool_deinit(struct spool *spool)
{
	buffer_deinit(&spool->recent);
	error_free(spool->error);
	if (spool->has_file)
		close(spool->fd);
}

static const char *temporary_folder(void)
{
	const char *folder = getenv("TMPDIR");

	return folder && *folder ? folder : "/tmp";
}

static struct error *failure(void)
{
	return error_wrap(error_from_errno(temporary_folder()), "cannot keep a temporary file");
}

static struct error *write_recent(struct spool *spool)
{
	if (!spool->has_file) {
		CLEANUP(freep) char *path = memory_format("%s/kblame-XXXXXX", temporary_folder());

		spool->fd = mkostemp(path, O_CLOEXEC);
		if (spool->fd < 0)
			return failure();
		spool->has_file = true;
		unlink(path);
	}
	for (size_t done = 0; done < spool->recent.size;) {
		ssize_t written =
			write(spool->fd, spool->recent.data + done, spool->recent.size - done);

		if (written < 0 && errno != EINTR)
			return failure();
		done += (size_t)MAX(written, 0);
	}
	return NULL;
}

uint64_t spool_add(struct spool *spool, const void *bytes, size_t size_bytes)
{
	if (spool->recent.size + size_bytes >= spool->budget_bytes) {
		spool->error = spool->error ?: write_recent(spool);
		spool->spilled_bytes += spool->recent.size;
		spool->recent.size = 0;
	}
	buffer_add(&spool->recent, bytes, size_bytes);
	return spool->spilled_bytes + spool->recent.size - size_bytes;
}

void spool_read(struct spool *spool, uint64_t offset, void *into, size_t size_bytes)
{
	if (offset >= spool->spilled_bytes) {
		memcpy(into, spool->recent.data + (offset - spool->spilled_bytes), size_bytes);
		return;
	}
	if (!spool->error &&
	    pread(spool->fd, into, size_bytes, (off_t)offset) != (ssize_t)size_bytes)
		spool->error = failure();
	if (spool->error)
		memset(into, 0, size_bytes);
}
