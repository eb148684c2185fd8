/* Makes a filled table ready to be shown: derived columns, order, and a limit on rows. */
#pragma once

#include "base/table.h"

/*
 * `order` is as for table_sort(), or NULL; the table's own order breaks ties. A limit of 0 is none.
 * In a tree, which has the columns "depth", "node" and "parent_node", each of the rows that are
 * kept follows its parent.
 */
void table_arrange(struct table *table, const char *order, size_t limit);
