#include "output/stream.h"

#include <errno.h>
#include <poll.h>
#include <unistd.h>

void stream_flush(struct stream *stream)
{
	for (size_t done = 0; !stream->failure && done < stream->pending.size;) {
		ssize_t written =
			write(stream->fd, stream->pending.data + done, stream->pending.size - done);

		if (written >= 0)
			done += (size_t)written;
		else if (errno != EAGAIN ||
			 poll(&(struct pollfd){ stream->fd, POLLOUT, 0 }, 1, -1) < 0)
			stream->failure = errno;
	}
	stream->pending.size = 0;
}

struct error *stream_error(const struct stream *stream)
{
	if (!stream->failure || (stream->failure == EPIPE && stream->outlives_reader))
		return NULL;
	if (stream->failure == EPIPE)
		return error_cancelled();
	errno = stream->failure;
	return error_from_errno("cannot write the output");
}

void stream_deinit(struct stream *stream)
{
	buffer_deinit(&stream->pending);
}
