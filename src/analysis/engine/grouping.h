/* --by: turns a table with a row per thread into one per process, name or process tree. */
#pragma once

#include "analysis/engine/request.h"
#include "base/warnings.h"
#include "model/core/tasks.h"

/*
 * Leaves alone a table that does not start with TASK_COLUMNS. Others gain "tasks", the number of
 * threads in the row. In a tree, a process's row includes its descendants, and has "ppid", "depth"
 * and the hidden "node" and "parent_node".
 */
void group_rows(struct table **table, enum grouping by, const struct tasks *tasks,
		warning_list *warnings);
