/* For a build without libdw, in which no image can be opened. */
#include "read/symbols/image.h"

struct error *image_open(const char *path, struct image **ret)
{
	return error_new("%s: this kblame was built without libdw; use --kallsyms", path);
}

void image_free(struct image *image)
{
}

const symbol_list *image_symbols(const struct image *image)
{
	return NULL;
}

bool image_is_module(const struct image *image)
{
	return false;
}

const char *image_release(const struct image *image)
{
	return NULL;
}

void image_add_source_line(const struct image *image, uint64_t address, struct buffer *into)
{
}
