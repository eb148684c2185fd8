#include "output/backlog.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#define MOST_BYTES_IN_MEMORY (8 * MIB)
#define COPY_BYTES (256 * KIB)

void backlog_spill_if_large(struct backlog *backlog)
{
	if (backlog->held.pending.size < MOST_BYTES_IN_MEMORY)
		return;
	if (!backlog->has_file) {
		const char *folder = getenv("TMPDIR");

		backlog->has_file = true;
		backlog->held.fd = open(folder && *folder ? folder : "/tmp",
					O_TMPFILE | O_RDWR | O_CLOEXEC, 0600);
	}
	/* Without a file it stays in memory. */
	if (backlog->held.fd >= 0)
		stream_flush(&backlog->held);
}

void backlog_release(struct backlog *backlog, struct stream *out)
{
	out->failure = out->failure ?: backlog->held.failure;
	for (off_t at = 0; backlog->has_file && backlog->held.fd >= 0 && !out->failure;) {
		ssize_t size = pread(backlog->held.fd, buffer_reserve(&out->pending, COPY_BYTES),
				     COPY_BYTES, at);

		if (size < 0)
			out->failure = errno;
		if (size <= 0)
			break;
		out->pending.size += (size_t)size;
		at += size;
		stream_flush(out);
	}
	buffer_add(&out->pending, backlog->held.pending.data, backlog->held.pending.size);
	stream_flush_if_full(out);
	backlog_deinit(backlog);
}

void backlog_deinit(struct backlog *backlog)
{
	if (backlog->has_file && backlog->held.fd >= 0)
		close(backlog->held.fd);
	stream_deinit(&backlog->held);
	*backlog = (struct backlog){ 0 };
}
