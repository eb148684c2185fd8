#include "analysis/memory/memory.h"

#include <assert.h>
#include <inttypes.h>

#include "base/text.h"

void warn_if_nameless(struct scope *scope)
{
	if (!scope->plan->is_summary && !symbols_have_names(scope_symbols(scope)))
		warn_about(
			scope->warnings, "no_symbols",
			"call sites have no names; give --kallsyms a copy of /proc/kallsyms, made "
			"as root in the traced boot, or give --vmlinux");
}

void warn_of_no_stacks(struct scope *scope, const char *consequence)
{
	warn_about(scope->warnings, "not_recorded",
		   "this trace has no call stacks, so %s; record them with 'perf record -g' or "
		   "LTTng's callstack-kernel context",
		   consequence);
}

void warn_of_unknown_page_size(struct scope *scope)
{
	if (!scope->plan->is_summary && !scope->model->info->machine.page_size_bytes)
		warn_about(scope->warnings, "unknown_page_size",
			   "the trace does not say how large a page is, so bytes are unknown; give "
			   "--page-size");
}

void row_add_cells(struct row *row, const struct cell *cells, size_t count)
{
	assert(row->count + count <= MOST_ROW_CELLS);
	memcpy(row->cells + row->count, cells, count * sizeof(*cells));
	row->count += count;
}

void row_add_call_site(struct row *row, const struct scope *scope, uint64_t address)
{
	struct symbols *symbols = scope_symbols(scope);
	CLEANUP(freep) char *hex = memory_format("0x%" PRIx64, address);
	const char *name = address ? symbols_describe(symbols, address) : NULL;

	ROW_ADD(row,
		cell_if(is_real_address(&scope->model->info->symbols, address),
			cell_unsigned(address)),
		table_own(row->table, cell_text(name)),
		cell_text(address ? symbols_find(symbols, address).module : NULL),
		table_own(row->table, cell_if(address, cell_text(name ?: hex))),
		table_own(row->table,
			  cell_text(address ? symbols_source_line(symbols, address) : NULL)));
}

void make_room_for_source(const struct scope *scope, struct table *table, const char *names)
{
	VEC_FOR_EACH(column, &table->columns)
		if (scope->symbol_files->vmlinux && text_in_words(column->name, names))
			column->level = LEVEL_WIDE;
}

void row_finish(struct row *row)
{
	table_add_row(row->table, row->cells, row->count);
	row->count = 0;
}

struct table *scope_merge_last_table(struct scope *scope)
{
	table_merge_equal_rows(&VEC_LAST(&scope->tables));
	return VEC_LAST(&scope->tables);
}
