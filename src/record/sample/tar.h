/* Writes a flat tar file. libarchive would bring a dozen libraries into an initramfs. */
#pragma once

#include "base/error.h"

/* Packs the whole of each open file under its name. `output_fd` stays open. */
struct error *tar_write(int output_fd, bool compress, const char *const *names, const int *fds,
			size_t count);
