#include "analysis/memory/page_request.h"

#include <inttypes.h>

#include "base/text.h"

/* Higher types depend on the kernel's configuration, and keep their numbers. */
void row_add_order(struct row *row, const struct origin *origin)
{
	static const char *const names[] = { "unmovable", "movable", "reclaimable" };
	int32_t type = origin->migrate_type;
	CLEANUP(freep) char *number = memory_format("%" PRId32, type);
	const char *name = type < 0 ? NULL : type < (int)ARRAY_SIZE(names) ? names[type] : number;

	ROW_ADD(row, cell_unsigned(origin->order), table_own(row->table, cell_text(name)),
		cell_signed(type));
}

/* As the kernel prints them: the first match first, and what is left as a number. */
static struct cell spell_flags(struct table *table, const flag_names *names, uint64_t flags,
			       bool is_brief)
{
	CLEANUP(buffer_deinit) struct buffer text = { 0 };

	VEC_FOR_EACH(flag, names) {
		const char *stem = strstr(flag->name, "GFP_");

		if ((flags & flag->mask) != flag->mask)
			continue;
		flags &= ~flag->mask;
		buffer_format(&text, "%s%s", text.size ? "|" : "",
			      is_brief && stem ? stem + strlen("GFP_") : flag->name);
	}
	if (flags)
		buffer_format(&text, "%s0x%" PRIx64, text.size ? "|" : "", flags);
	return table_own(table, cell_text(text.size ? buffer_text(&text) : "none"));
}

void row_add_gfp(struct row *row, const struct scope *scope, uint64_t flags)
{
	const flag_names *names = &scope->model->info->dialect.gfp_names;
	bool is_known = flags != UNKNOWN_GFP_FLAGS;

	ROW_ADD(row,
		cell_if(is_known && !scope->model->info->dialect.invents_gfp_masks,
			cell_unsigned(flags)),
		cell_if(is_known && names->count, spell_flags(row->table, names, flags, false)));
}

void row_add_gfp_label(struct row *row, const struct scope *scope, uint64_t flags)
{
	ROW_ADD(row, cell_if(flags != UNKNOWN_GFP_FLAGS,
			     spell_flags(row->table, &scope->model->info->dialect.gfp_names, flags,
					 true)));
}
