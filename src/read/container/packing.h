/* Tells compressed files and archives by their first bytes. */
#pragma once

#include "base/macros.h"

enum packing {
	PACKING_NONE,
	PACKING_TAR,
	PACKING_ZIP,
	PACKING_GZIP,
	PACKING_OTHER_COMPRESSION, /* xz, zstd or bzip2 */
};

enum packing packing_of(const uint8_t *head, size_t size_bytes);
