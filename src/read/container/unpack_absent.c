/* Stands in for unpack.c in a build without libarchive. */
#include "read/container/unpack.h"

struct error *unpack(struct scratch *scratch, const struct file *file, enum packing packing,
		     warning_list *warnings, const char **ret_path)
{
	return error_new("%s: this is %s, and this kblame was built without libarchive; unpack it",
			 file->path,
			 packing == PACKING_TAR || packing == PACKING_ZIP ? "an archive"
									  : "compressed");
}
