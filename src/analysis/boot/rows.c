/* The rows of the process tree, and the pruning that keeps them few. */
#include "analysis/boot/chart.h"
#include "base/text.h"

#define MOST_NAMED_ROWS 120
/* A brief life is also one that would be a few pixels long. */
#define BRIEF_PARTS_OF_CHART 400
/* Something of 1% of the chart's length is worth a row, however briefly it lived. */
#define NOTABLE_SHARE 0.01
/* So is a large part of all the delay. */
#define NOTABLE_DELAY_SHARE 0.1
#define IDLE_SHARE 0.002

struct node {
	enum row_kind kind;
	uint32_t row;	    /* which holds it */
	uint32_t anchor;    /* the row that its children go under */
	bool folds_subtree; /* its descendants share its row */
	bool has_children, has_other_children;
	double cpu_ns, delay_ns;
};

struct pruning {
	struct boot_chart *chart;
	const struct process *processes;
	size_t count;
	bool prunes;
	struct node *nodes;
	uint32_t *order; /* parents first */
};

/*
 * Lists a forest depth first, with siblings in the order of their indexes. Without recursion: a
 * chain of forks can be very long.
 */
static uint32_t *depth_first(const uint32_t *parents, size_t count)
{
	struct link {
		uint32_t first_child, next_sibling; /* an index plus one */
	};
	CLEANUP(freep) struct link *links = memory_new(count + 1, sizeof(*links));
	uint32_t *order = memory_new(count + 1, sizeof(*order)), *next = order;

	for (uint32_t at = (uint32_t)count; at; at--) {
		uint32_t parent = parents[at - 1] + 1;

		links[at].next_sibling = links[parent].first_child;
		links[parent].first_child = at;
	}
	for (uint32_t at = links[0].first_child; at;) {
		*next++ = at - 1;
		if (links[at].first_child) {
			at = links[at].first_child;
			continue;
		}
		while (at && !links[at].next_sibling)
			at = parents[at - 1] + 1;
		at = links[at].next_sibling;
	}
	return order;
}

static enum row_kind judge(const struct pruning *pruning, uint32_t at)
{
	const struct boot_chart *chart = pruning->chart;
	const struct process_life *life = &pruning->processes[at].life;
	const struct node *node = &pruning->nodes[at];
	uint64_t span_ns = chart->end_ns - chart->begin_ns;
	uint64_t life_ns = MIN(life->end_ns, chart->end_ns) - life->start_ns;
	uint64_t brief_ns =
		MAX(2 * chart->timeline->machine.period_ns, span_ns / BRIEF_PARTS_OF_CHART);
	double share = (node->cpu_ns + node->delay_ns) / (double)MAX(span_ns, 1);
	bool lingers = life->ending == ENDING_UNKNOWN
			       ? life->predates
			       : life->end_ns >= chart->end_ns &&
					 (life_ns > span_ns / 10 * 9 ||
					  (life->ppid == 2 && life_ns > brief_ns));

	if (!pruning->prunes || share >= NOTABLE_SHARE ||
	    node->delay_ns > chart->delay.total_ns * NOTABLE_DELAY_SHARE ||
	    (node->has_children && life->parent == NO_PROCESS))
		return ROW_NAMED;
	if (lingers && !node->has_children && share < IDLE_SHARE)
		return ROW_IDLE;
	/* Where exits are not recorded, a parent may well have outlived its last sample. */
	if (life_ns <= brief_ns && !(life->ending == ENDING_UNKNOWN && node->has_children))
		return ROW_BRIEF;
	return ROW_NAMED;
}

static void survey(struct pruning *pruning)
{
	const struct boot_chart *chart = pruning->chart;
	CLEANUP(freep) uint32_t *parents = memory_new(pruning->count + 1, sizeof(*parents));

	for (uint32_t at = 0; at < pruning->count; at++) {
		const struct process *process = &pruning->processes[at];
		uint32_t parent = parents[at] = process->life.parent;

		pruning->nodes[at].cpu_ns = chart_sum(chart, process, AMOUNT_CPU_NS);
		pruning->nodes[at].delay_ns = chart_sum(chart, process, chart->delay.amount);
		if (parent == NO_PROCESS || !chart_shows(chart, process))
			continue;
		pruning->nodes[parent].has_children = true;
		pruning->nodes[parent].has_other_children |=
			process->life.comm != pruning->processes[parent].life.comm;
	}
	for (uint32_t at = 0; at < pruning->count; at++)
		pruning->nodes[at].kind = judge(pruning, at);
	pruning->order = depth_first(parents, pruning->count);
}

/* SUSE's hardware scripts, of which there are hundreds. */
static bool folds_subtree(const struct pruning *pruning, const struct process_life *life)
{
	return pruning->prunes && life->comm && text_equal(life->comm, "hwup");
}

static bool joins_parent(const struct pruning *pruning, uint32_t at)
{
	const struct process_life *life = &pruning->processes[at].life;

	if (life->parent == NO_PROCESS)
		return false;

	const struct node *parent = &pruning->nodes[life->parent];
	if (parent->row == NO_ROW)
		return false;
	if (parent->folds_subtree ||
	    (life->is_collector && pruning->processes[life->parent].life.is_collector))
		return true;
	return pruning->prunes && parent->kind == ROW_NAMED && !parent->has_other_children &&
	       life->comm;
}

/* Under each row, processes of one name share a row, and so does each kind of pruned process. */
static uint32_t find_row(struct pruning *pruning, struct map *rows, uint32_t at, uint32_t under)
{
	struct boot_chart *chart = pruning->chart;
	enum row_kind kind = pruning->nodes[at].kind;
	const char *comm = pruning->processes[at].life.comm;
	bool is_shared = kind != ROW_NAMED || (pruning->prunes && comm);
	uint64_t key = kind == ROW_NAMED ? (uintptr_t)comm : kind;
	uint32_t row = is_shared ? map_get(rows, under, key) : MAP_MISSING;

	if (row != MAP_MISSING)
		return row;
	row = (uint32_t)chart->rows.count;
	VEC_PUSH(&chart->rows, (struct chart_row){ kind, under });
	if (is_shared)
		map_set(rows, under, key, row);
	return row;
}

static void place_processes(struct pruning *pruning)
{
	struct boot_chart *chart = pruning->chart;
	CLEANUP(map_deinit) struct map rows = { 0 };

	for (size_t i = 0; i < pruning->count; i++) {
		uint32_t at = pruning->order[i];
		const struct process_life *life = &pruning->processes[at].life;
		const struct node *parent =
			life->parent == NO_PROCESS ? NULL : &pruning->nodes[life->parent];
		struct node *node = &pruning->nodes[at];

		node->row = NO_ROW;
		node->anchor = parent ? parent->anchor : NO_ROW;
		node->folds_subtree = false;
		if (!chart_shows(chart, &pruning->processes[at]))
			continue;
		if (parent && joins_parent(pruning, at)) {
			node->row = parent->row;
			node->folds_subtree = parent->folds_subtree;
		} else {
			node->row = find_row(pruning, &rows, at, node->anchor);
			node->folds_subtree = folds_subtree(pruning, life);
			node->anchor = node->kind == ROW_NAMED ? node->row : node->anchor;
		}
	}
	for (uint32_t at = 0; at < pruning->count; at++) {
		const struct node *node = &pruning->nodes[at];

		if (node->row == NO_ROW)
			continue;

		struct chart_row *row = &chart->rows.items[node->row];
		VEC_PUSH(&row->members, &pruning->processes[at]);
		row->cpu_ns += node->cpu_ns;
		row->delay_ns += node->delay_ns;
	}
}

struct weight {
	double ns;
	uint32_t row;
};

static int compare_weights(const void *left, const void *right)
{
	const struct weight *a = left, *b = right;

	return COMPARE(b->ns, a->ns) ?: COMPARE(a->row, b->row);
}

/*
 * Keeps the rows whose subtrees used the most, and so also their ancestors, which weigh at least
 * as much and come earlier. False if there were few enough.
 */
static bool demote_light_rows(struct pruning *pruning)
{
	struct boot_chart *chart = pruning->chart;
	size_t count = chart->rows.count, named = 0;
	CLEANUP(freep) struct weight *weights = memory_new(count + 1, sizeof(*weights));

	for (uint32_t at = (uint32_t)count; at--;) {
		const struct chart_row *row = &chart->rows.items[at];

		weights[at].row = at;
		weights[at].ns += row->cpu_ns + row->delay_ns;
		if (row->parent != NO_ROW)
			weights[row->parent].ns += weights[at].ns;
	}
	qsort(weights, count, sizeof(*weights), compare_weights);
	for (size_t i = 0; i < count; i++) {
		const struct chart_row *row = &chart->rows.items[weights[i].row];

		if (row->kind == ROW_NAMED && ++named > MOST_NAMED_ROWS)
			VEC_FOR_EACH(member, &row->members)
				pruning->nodes[*member - pruning->processes].kind = ROW_MINOR;
	}
	if (named <= MOST_NAMED_ROWS)
		return false;
	VEC_FOR_EACH(row, &chart->rows)
		VEC_FREE(&row->members);
	chart->rows.count = 0;
	return true;
}

/* Pools come after their siblings. Processes are in the order of their starts. */
static int compare_rows(const void *left, const void *right, void *rows)
{
	const struct chart_row *a = (struct chart_row *)rows + *(const uint32_t *)left;
	const struct chart_row *b = (struct chart_row *)rows + *(const uint32_t *)right;

	return COMPARE(a->kind, b->kind) ?: COMPARE(a->members.items[0], b->members.items[0]);
}

/* Row order[i] becomes row i. */
static void reorder_rows(struct boot_chart *chart, const uint32_t *order)
{
	size_t count = chart->rows.count;
	struct chart_row *rows = memory_new(count + 1, sizeof(*rows));
	CLEANUP(freep) uint32_t *places = memory_new(count + 1, sizeof(*places));

	for (uint32_t at = 0; at < count; at++)
		places[order[at]] = at;
	for (uint32_t at = 0; at < count; at++) {
		rows[at] = chart->rows.items[order[at]];
		rows[at].parent = rows[at].parent == NO_ROW ? NO_ROW : places[rows[at].parent];
	}
	free(chart->rows.items);
	chart->rows.items = rows;
	chart->rows.capacity = count;
}

static void arrange_rows(struct boot_chart *chart)
{
	size_t count = chart->rows.count;
	CLEANUP(freep) uint32_t *indexes = memory_new(count + 1, sizeof(*indexes));

	for (uint32_t at = 0; at < count; at++)
		indexes[at] = at;
	qsort_r(indexes, count, sizeof(*indexes), compare_rows, chart->rows.items);
	reorder_rows(chart, indexes);
	for (uint32_t at = 0; at < count; at++)
		indexes[at] = chart->rows.items[at].parent;

	CLEANUP(freep) uint32_t *order = depth_first(indexes, count);
	reorder_rows(chart, order);
	VEC_FOR_EACH(row, &chart->rows) {
		row->depth = row->parent == NO_ROW ? 0 : chart->rows.items[row->parent].depth + 1;
		/* A pool of one saves nothing. */
		if (row->members.count == 1)
			row->kind = ROW_NAMED;
	}
}

void chart_add_rows(struct boot_chart *chart, bool prunes)
{
	size_t count = chart->timeline->processes.count;
	struct pruning pruning = { chart, chart->timeline->processes.items, count, prunes,
				   memory_new(count + 1, sizeof(struct node)) };

	survey(&pruning);
	place_processes(&pruning);
	if (prunes && demote_light_rows(&pruning))
		place_processes(&pruning);
	arrange_rows(chart);
	free(pruning.nodes);
	free(pruning.order);
}
