/*
 * Unpacks a compressed file or an archive into the scratch folder. It makes only regular files and
 * directories, under names that it has checked, so nothing in an archive can lead outside.
 */
#pragma once

#include "base/file.h"
#include "base/warnings.h"
#include "config.h"
#include "read/container/packing.h"
#include "read/container/scratch.h"

#if HAVE_LIBARCHIVE
/*
 * The result, which the scratch owns, is a directory for an archive and a file otherwise. If the
 * input is cut or damaged, it holds what came before, and there is a warning.
 */
struct error *unpack(struct scratch *scratch, const struct file *file, enum packing packing,
		     warning_list *warnings, const char **ret_path);
#else
static inline struct error *unpack(struct scratch *scratch, const struct file *file,
				   enum packing packing, warning_list *warnings,
				   const char **ret_path)
{
	return error_new("%s: this is %s, and this kblame was built without libarchive; unpack it",
			 file->path,
			 packing == PACKING_TAR || packing == PACKING_ZIP ? "an archive"
									  : "compressed");
}
#endif
