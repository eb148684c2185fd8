/* The report of `perf kmem stat`, column for column, from the tables of slab and pages. */
#pragma once

#include "output/printer.h"

enum kmem_allocator {
	KMEM_SLAB,
	KMEM_PAGE,
	KMEM_ALLOCATOR_COUNT
};

enum kmem_list {
	KMEM_ADDRESSES,
	KMEM_CALLERS,
	KMEM_LIST_COUNT
};

/* Give the printer `format`, which finds the rest from it. */
struct kmem_layout {
	struct format format;
	bool shows_allocator[KMEM_ALLOCATOR_COUNT], shows_list[KMEM_LIST_COUNT];
	const char *orders[KMEM_ALLOCATOR_COUNT][KMEM_LIST_COUNT]; /* as for table_sort() */
	uint64_t most_rows[KMEM_LIST_COUNT];
	bool raw_addresses, live_only;
	bool *ret_lacks_events; /* if it becomes true, nothing was printed */
};

/* Sets `format`, and lists the tables that the report is made from. */
void kmem_layout_complete(struct kmem_layout *layout, text_list *ret_table_names);
