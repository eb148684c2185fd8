#include "read/container/packing.h"

#include <string.h>

#define MAGIC(offset, bytes, packing)                     \
	{                                                 \
		offset, bytes, sizeof(bytes) - 1, packing \
	}

static const struct {
	size_t offset;
	const char *bytes;
	size_t size_bytes;
	enum packing packing;
} magics[] = {
	MAGIC(0, "\x1f\x8b\x08", PACKING_GZIP),
	MAGIC(0, "\xfd\x37zXZ\0", PACKING_OTHER_COMPRESSION),
	MAGIC(0, "\x28\xb5\x2f\xfd", PACKING_OTHER_COMPRESSION),
	MAGIC(0, "\x50\x2a\x4d\x18", PACKING_OTHER_COMPRESSION), /* pzstd's skippable frame */
	MAGIC(4, "1AY&SY", PACKING_OTHER_COMPRESSION),
	MAGIC(0, "PK\x03\x04", PACKING_ZIP),
	MAGIC(257, "ustar\0", PACKING_TAR),
	MAGIC(257, "ustar  \0", PACKING_TAR),
};

enum packing packing_of(const uint8_t *head, size_t size_bytes)
{
	for (size_t i = 0; i < ARRAY_SIZE(magics); i++)
		if (size_bytes >= magics[i].offset + magics[i].size_bytes &&
		    memcmp(head + magics[i].offset, magics[i].bytes, magics[i].size_bytes) == 0)
			return magics[i].packing;
	return PACKING_NONE;
}
