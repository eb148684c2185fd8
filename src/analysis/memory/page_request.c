#include "analysis/memory/page_request.h"

#include <inttypes.h>

#include "base/text.h"

const char *const migrate_types[] = { "unmovable", "movable", "reclaimable" };

/* Higher types depend on the kernel's configuration, and keep their numbers. */
struct cell cell_migrate_type(struct table *owner, int32_t type)
{
	CLEANUP(freep) char *number = memory_format("%" PRId32, type);
	const char *name = type < 0				   ? NULL
			   : type < (int)ARRAY_SIZE(migrate_types) ? migrate_types[type]
								   : number;

	return table_own(owner, cell_text(name));
}

/* As the kernel prints them: the first match first, and what is left as a number. */
struct cell cell_gfp_names(struct table *owner, const struct trace_info *info, uint64_t flags,
			   bool is_brief)
{
	CLEANUP(buffer_deinit) struct buffer text = { 0 };

	if (flags == UNKNOWN_GFP_FLAGS)
		return cell_unknown();
	VEC_FOR_EACH(flag, &info->dialect.gfp_names) {
		const char *stem = strstr(flag->name, "GFP_");

		if ((flags & flag->mask) != flag->mask)
			continue;
		flags &= ~flag->mask;
		buffer_format(&text, "%s%s", text.size ? "|" : "",
			      is_brief && stem ? stem + strlen("GFP_") : flag->name);
	}
	if (flags)
		buffer_format(&text, "%s0x%" PRIx64, text.size ? "|" : "", flags);
	return table_own(owner, cell_text(text.size ? buffer_text(&text) : "none"));
}
