/* Which rows and columns of the table `top` are on the screen, and in what order. */
#pragma once

#include "analysis/sched/top.h"

struct listing {
	const struct grouping *by;
	const char *order; /* as for table_sort(); NULL for the table's own */
	struct buffer search;
	uint64_t lasting_columns; /* a bit for each cause that has had a value, so that none
				     flickers */

	struct report *report; /* borrowed, or NULL before the first */
	struct table *table;
	VEC(const struct top_row *) rows;
	size_t selected, first_shown;
	struct buffer
		selected_key; /* empty until the user moves: the selection is then the top row */
};

void listing_deinit(struct listing *listing);

/* Call it whenever the report, the order or the search has changed. It sorts the table in place. */
void listing_arrange(struct listing *listing, struct report *report);
void listing_move(struct listing *listing, long rows);
/* NULL if there are no rows. */
const struct top_row *listing_selection(const struct listing *listing);

void listing_next_grouping(struct listing *listing);
void listing_next_order(struct listing *listing, int step);
bool listing_shows_loss(const struct listing *listing, size_t column);

/* "nginx 812", or a cgroup's name. */
void listing_add_name(const struct listing *listing, const struct top_row *row,
		      struct buffer *into);
/* Whether a row of top_culprits is about this one. */
bool listing_is_same(const struct top_row *row, const struct task_row *other);
